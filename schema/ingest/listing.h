/* Loads what a scan or a map finds installed. */
#pragma once

#include "schema/db/db.h"
#include "schema/ingest/batch.h"

struct listing {
    PGconn *db;
    struct batch batch;
    char *cluster;  /* as text */
    char *began_at; /* by the server's clock; what was listed before that is gone */
};

/* It must be released either way, and stay where it is until then. */
bool listing_begin(struct listing *listing, PGconn *db, const struct site *site,
                   struct error *error);
void listing_release(struct listing *listing);

/* Moves what load_batch has staged into the catalogue. */
bool listing_take(struct listing *listing, struct error *error);

/* Commits, and names all files anew. Gives how many versions of packages are installed. */
bool listing_end(struct listing *listing, uint64_t *installed, struct error *error);
