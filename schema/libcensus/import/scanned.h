/* Loads what lies under some folders: installations, binaries and their stamps. */
#pragma once

#include "schema/libcensus/db/db.h"
#include "schema/libcensus/rows/batch.h"

struct scan_tally {
    uint64_t binaries;
    uint64_t stamps;
    uint64_t installed;   /* versions of packages, in the whole catalogue */
    uint64_t passed_over; /* each was named on stderr */
};

/* `places` ends with NULL. */
bool scanned_load(PGconn *db, const struct site *site, const char *const *places,
                  struct scan_tally *tally, struct error *error);
