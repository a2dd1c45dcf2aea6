#pragma once

#include "schema/libcensus/db/db.h"

/* Loads the varied centre's modules, and then the records of so many users, as a collector would.
 * `end` is in nanoseconds since 1970. */
bool varied_sample_load(PGconn *db, uint64_t seed, uint64_t end, unsigned users,
                        struct error *error);
