/* The rows of one transaction, while they are gathered and merged. */
#pragma once

#include <sys/types.h>

#include "linkstamp/base/memory.h"
#include "schema/libcensus/catalog/examiner.h"
#include "schema/libcensus/db/row.h"
#include "schema/libcensus/rows/postponed.h"
#include "schema/libcensus/spool/event.h"
#include "schema/libcensus/spool/scan.h"
#include "schema/libcensus/util/map.h"

/* What the collector is told, whatever the records say. */
struct site {
    const char *cluster;
    struct span config; /* the configuration's text, for the policy on static programs */
    struct namer *namer;
    uid_t keeper; /* the spool's owner, who like root may speak for others */

    /* A collector has these two in place of `namer`, since it must not wait for a file server. */
    struct examiner *examiner;
    struct postponed *postponed;
};

enum staging_table {
    STAGE_SEGMENT,
    STAGE_FILE,
    STAGE_SET_MEMBER,
    STAGE_ENVIRONMENT,
    STAGE_RUN,
    STAGE_RUN_DLOPEN,
    STAGE_RUN_EXIT,
    STAGE_FUNCTION,
    STAGE_CALL,
    STAGE_UNIT,
    STAGE_LINK,
    STAGE_SET_ASIDE,
    STAGE_INSTALLATION,
    STAGE_CLAIM,
    STAGE_RUN_TIME,
    STAGE_COLLECTOR,
    STAGE_RUN_DETAIL,
    STAGE_RUN_FUNCTION,
    STAGE_RUN_POINT,
    STAGE_POSTPONED_FILE,
    STAGE_EXAMINED_FILE,
    STAGE_LISTING, /* these two are not for collectors */
    STAGE_SCANNED,
    STAGE_COUNT,
};

struct tally {
    uint64_t records; /* loaded */
    uint64_t processes;
    uint64_t links;
    uint64_t not_kept; /* by policy */
    uint64_t set_aside;
};

struct details {
    struct map runs;
    struct map functions;
    struct map points;
};

/* Rows that another collector has forwarded, with the table and columns that it had for them. */
struct received_rows {
    char *statement; /* that copies them */
    struct span rows;
};

struct batch {
    const struct site *site;
    struct buffer tables[STAGE_COUNT];
    struct map users;
    struct map files;
    struct map staged_ids; /* of the sets and environments that have their rows */
    struct map runs;
    size_t run_bytes;
    struct details details;
    struct strings months; /* the first day of each that a run falls in */
    struct tally tally;

    char *received_bytes; /* which these point into */
    struct received_rows *received;
    size_t received_count;
};

/* The batch must stay where it is until it is released. */
void batch_init(struct batch *batch, const struct site *site);
void batch_release(struct batch *batch);
void batch_empty(struct batch *batch);

/* Takes a record of this user's segment, or sets it aside. */
void batch_add(struct batch *batch, struct digest segment, uid_t uid, const struct piece *piece);

/* Takes a record if it can. NULL, or why it cannot. */
const char *batch_add_record(struct batch *batch, uid_t uid, const struct piece *piece);

void batch_set_aside(struct batch *batch, struct digest segment, uid_t uid,
                     const struct piece *piece, const char *reason);

void tally_add(struct tally *sum, const struct tally *more);

/* Notes which bytes of a segment the batch stands for. */
void batch_add_range(struct batch *batch, struct digest segment, uint64_t from, uint64_t to);

bool batch_is_full(const struct batch *batch);

/* True only the first time that a batch is asked about an id. */
bool is_first_in_batch(struct batch *batch, struct digest id);

/* The statement that copies rows into a staging table. */
const char *batch_copy_statement(enum staging_table table);

/* Starts a row of a staging table. Finish it before another of the same table is started. */
static inline struct row batch_row(struct batch *batch, enum staging_table table)
{
    return (struct row){batch->tables[table].stream, false};
}

/* Writes uid, username, cluster, host, job_id and directory. */
void batch_write_origin(struct batch *batch, struct row *row, uid_t uid, const struct event *event);
