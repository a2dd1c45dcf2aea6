/* Merges the records of identical processes into the rows of their run. */
#pragma once

#include "schema/libcensus/rows/staging.h"

/* Takes any record but a link's, in any order. */
void runs_add(struct batch *batch, uid_t uid, const struct event *event);

/* Writes what was merged into the staging tables. Call once, when the batch is complete. */
void runs_stage(struct batch *batch);

/* The id of the run that a record belongs to. */
struct digest runs_id(const struct site *site, uid_t uid, const struct event *event);

void runs_release(struct map *runs);
