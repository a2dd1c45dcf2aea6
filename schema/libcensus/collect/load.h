/* Hands a batch to the database. */
#pragma once

#include "schema/libcensus/db/db.h"
#include "schema/libcensus/rows/batch.h"

/* Begins a transaction and loads the batch. The caller commits or rolls back. */
bool load_batch(PGconn *db, struct batch *batch, struct error *error);

/* Hands the batch over, for the server to load and commit. db_await tells whether it has. */
bool load_in_background(PGconn *db, struct batch *batch, struct error *error);

/* For a caller with a transaction of its own: what goes before that, and the COPYs inside it. */
bool load_prepare(PGconn *db, struct batch *batch, struct error *error);
bool load_copy(PGconn *db, struct batch *batch, struct error *error);

/* Commits what was loaded, and empties the batch for more. */
bool load_commit(PGconn *db, struct batch *batch, struct error *error);

/* How much of a segment the database has. */
bool load_progress(PGconn *db, struct digest segment, uint64_t *bytes, struct error *error);
