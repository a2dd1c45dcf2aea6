/* What `libcensus run` adds to a call, a region and a point in each mode, on this machine. */
#pragma once

#include "schema/libcensus/db/db.h"

/* A row for each mode, in nanoseconds. It runs a program for about a second. */
PGresult *mode_costs_measure(struct error *error);
