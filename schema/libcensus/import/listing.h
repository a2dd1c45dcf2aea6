/* Loads what a scan or a map finds installed. */
#pragma once

#include "schema/libcensus/db/db.h"
#include "schema/libcensus/rows/batch.h"

struct listing {
    PGconn *db;
    struct batch batch;
    char *cluster;       /* as text */
    char *began_at;      /* by the server's clock; what was listed before that is gone */
    const void *context; /* for the function of a step */
};

/* It must be released either way, and stay where it is until then. */
bool listing_begin(struct listing *listing, PGconn *db, const struct site *site,
                   struct error *error);
void listing_release(struct listing *listing);

/* Changes the catalogue in one step of upkeep. `run` is given the listing. */
bool listing_step(struct listing *listing, bool (*run)(PGconn *, void *, struct error *),
                  struct error *error);

/* Moves the batch into the catalogue, inside such a step. */
bool listing_take(PGconn *db, void *listing, struct error *error);

/* Names all files anew. Gives how many versions of packages are installed. */
bool listing_end(struct listing *listing, uint64_t *installed, struct error *error);
