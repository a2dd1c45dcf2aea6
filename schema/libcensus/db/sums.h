#pragma once

#include "schema/libcensus/db/db.h"

/* Brings the sums up to date, in steps. It needs the database's owner. */
bool db_add_up(PGconn *db, struct error *error);
