/* Loads the records that were set aside and that this collector can read. */
#pragma once

#include "schema/libcensus/db/db.h"
#include "schema/libcensus/rows/batch.h"

/* `tally->set_aside` counts the whole records that stay. */
bool retry_set_aside(PGconn *db, struct site site, struct tally *tally, struct error *error);
