/* Loads the modules of an Lmod map, in place of the cluster's earlier ones. */
#pragma once

#include "schema/libcensus/db/db.h"
#include "schema/libcensus/rows/batch.h"

/* `modules` is what lmod_read has filled. */
bool modules_load(PGconn *db, const struct site *site, const struct map *modules,
                  struct error *error);
