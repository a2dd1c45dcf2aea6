/* Turns records into the rows of one transaction, and merges them meanwhile. */
#pragma once

#include "schema/libcensus/rows/staging.h"
#include "schema/libcensus/spool/scan.h"

/* The batch must stay where it is until it is released. */
void batch_init(struct batch *batch, const struct site *site);
void batch_release(struct batch *batch);
void batch_empty(struct batch *batch);

/* Takes a record of this user's segment, or sets it aside. */
void batch_add(struct batch *batch, struct digest segment, uid_t uid, const struct piece *piece);

/* Takes a record if it can. NULL, or why it cannot. */
const char *batch_add_record(struct batch *batch, uid_t uid, const struct piece *piece);

enum set_aside_kind {
    SET_ASIDE_BAD,     /* damaged, malformed or past a limit */
    SET_ASIDE_TOO_NEW, /* for this collector */
    SET_ASIDE_DROPPED, /* no record, but a note that writers had to drop some */
};

void batch_set_aside(struct batch *batch, struct digest segment, uid_t uid,
                     const struct piece *piece, enum set_aside_kind kind, const char *reason);

void tally_add(struct tally *sum, const struct tally *more);

/* Notes which bytes of a segment the batch stands for. */
void batch_add_range(struct batch *batch, struct digest segment, uint64_t from, uint64_t to);

/* The database takes each key of another tool's record once, as it does each range. */
void batch_mark_imported(struct batch *batch, struct digest key);

bool batch_is_full(const struct batch *batch);
