/* Creates or upgrades the schema. */
#pragma once

#include "schema/libcensus/db/db.h"

struct migration {
    int from_version;
    int to_version;
};

/* The schema changes in one step, so it is safe to run twice, and twice at once. */
bool db_migrate(PGconn *db, struct migration *migration, struct error *error);

/* Random digits, for the caller to free. */
char *db_secret(struct error *error);
