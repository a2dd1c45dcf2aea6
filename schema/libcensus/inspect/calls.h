/* The table that `libcensus run` prints. */
#pragma once

#include <libpq-fe.h>

#include "audit/base/span.h"
#include "linkstamp/base/error.h"

struct reported {
    size_t started; /* processes */
    size_t silent;  /* of those */
    bool is_partial;
};

/* The functions that match and were called, from the records in a folder; the most called first. */
PGresult *calls_tabulate(const char *folder, struct span patterns, struct reported *reported,
                         struct error *error);
