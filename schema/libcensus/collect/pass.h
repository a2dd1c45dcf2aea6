/* One pass over a spool: where its records go, and what has become of them. */
#pragma once

#include "schema/libcensus/db/db.h"
#include "schema/libcensus/rows/batch.h"
#include "schema/libcensus/spool/backlog.h"

struct pass {
    const char *spool;
    struct site site;
    PGconn *db;          /* or else */
    const char *forward; /* a folder */
    bool must_report;    /* that this collector lives, even with nothing to load */
    bool is_service;

    /* These may be NULL. The first is called before any file is deleted. */
    void (*on_claim)(void *context);
    bool (*should_pause)(void *context);
    void *context;

    struct tally tally;
    uint64_t batches;   /* that were received */
    bool is_unfinished; /* it has paused */
    struct error left;  /* about the first file that had to stay; the others were loaded */
};
