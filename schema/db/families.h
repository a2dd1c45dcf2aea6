/* The table of API families in the database. */
#pragma once

#include "linkstamp/families/families.h"
#include "schema/db/db.h"

/* In the caller's transaction: replaces the site's or the built-in rules, and renames old rows. */
bool db_store_families(PGconn *db, const struct families *families, bool is_built_in,
                       struct error *error);
