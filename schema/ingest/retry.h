/* Loads the records that were set aside and that this collector can read. */
#pragma once

#include "schema/db/db.h"
#include "schema/ingest/batch.h"

/* `tally->set_aside` counts the whole records that stay. */
bool retry_set_aside(PGconn *db, struct site site, struct tally *tally, struct error *error);
