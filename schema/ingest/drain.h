/* One pass over the spool: every record in it is loaded once, or stays. */
#pragma once

#include "schema/db/db.h"
#include "schema/ingest/batch.h"

/* `tally` counts what was committed, also where the pass fails later. */
bool drain_spool(PGconn *db, const char *spool, const struct site *site, struct tally *tally,
                 struct error *error);
