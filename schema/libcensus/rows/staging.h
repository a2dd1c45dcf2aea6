/* What a batch holds, and how a row is added to one of its staging tables. */
#pragma once

#include "linkstamp/base/memory.h"
#include "schema/libcensus/db/row.h"
#include "schema/libcensus/rows/site.h"
#include "schema/libcensus/spool/event.h"
#include "schema/libcensus/util/map.h"

enum staging_table {
    STAGE_SEGMENT,
    STAGE_FILE,
    STAGE_SET_MEMBER, /* only from collectors before schema 10 */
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
    STAGE_FILE_SET,
    STAGE_SIGNATURE,
    STAGE_RUN_PROFILE,
    STAGE_RUN_SAMPLE,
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

struct samples {
    struct map runs;
    struct map places;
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
    struct map symlinks;
    struct map staged_ids; /* of the files, sets and environments that have their rows */
    struct map runs;
    size_t run_bytes;
    struct details details;
    struct samples samples;
    struct strings months; /* the first day of each that a run falls in */
    struct tally tally;

    char *received_bytes; /* which these point into */
    struct received_rows *received;
    size_t received_count;
};

/* True only the first time that a batch is asked about an id. */
bool is_first_in_batch(struct batch *batch, struct digest id);

/* The statement that copies rows into a staging table. */
const char *batch_copy_statement(enum staging_table table);

/* Starts a row of a staging table. Finish it before another of the same table is started. */
static inline struct row batch_row(struct batch *batch, enum staging_table table)
{
    return (struct row){batch->tables[table].stream, false};
}
