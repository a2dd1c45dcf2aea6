/* The table of API families in the database. */
#pragma once

#include "linkstamp/families/families.h"
#include "schema/libcensus/db/db.h"

/* In the caller's step: replaces the site's or the built-in rules. sql_assign_families applies
 * them. */
bool db_store_families(PGconn *db, const struct families *families, bool is_built_in,
                       struct error *error);

/* Gives each stored function the family that the rules now give it. */
bool db_assign_families(PGconn *db, struct error *error);
