/* Reports are right without this, but slower. It needs no more than a collector's rights. */
#pragma once

#include "schema/libcensus/db/db.h"

/*
 * Adds some of what has been loaded to the sums, unless another is doing that, or they were whole
 * within `seconds`. `has_more` tells whether to call it again.
 */
bool add_up_some(PGconn *db, const char *seconds, bool *has_more, struct error *error);

/* The same until nothing is left. */
bool add_up_all(PGconn *db, struct error *error);
