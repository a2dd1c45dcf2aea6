/* Hands a batch to the database. */
#pragma once

#include "schema/db/db.h"
#include "schema/ingest/batch.h"

/* Begins a transaction and loads the batch. The caller commits or rolls back. */
bool load_batch(PGconn *db, struct batch *batch, struct error *error);
