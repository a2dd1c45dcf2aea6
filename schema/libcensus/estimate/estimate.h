/* What a policy would cost, from the rates in the database and this machine's costs. */
#pragma once

#include "schema/libcensus/estimate/costs.h"

/* A table with a row for each executable that ran from `since` on, the most slowed first. */
PGresult *estimate_policy(PGconn *db, struct span config, const char *since,
                          const struct costs *costs, struct error *error);
