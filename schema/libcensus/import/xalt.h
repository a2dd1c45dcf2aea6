/* Loads a folder of XALT's records, each once. */
#pragma once

#include "schema/libcensus/db/db.h"
#include "schema/libcensus/rows/batch.h"

struct import_tally {
    uint64_t links;
    uint64_t runs;
    uint64_t packages;
    uint64_t known;    /* from before */
    uint64_t not_kept; /* by policy */
    uint64_t waiting;  /* package records whose run is missing */
    uint64_t bad;      /* each was named on stderr */
};

bool xalt_import(PGconn *db, const struct site *site, const char *folder,
                 struct import_tally *tally, struct error *error);
