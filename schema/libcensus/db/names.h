/* Brings the names of stored files up to date after a change of the catalogue. */
#pragma once

#include "schema/libcensus/db/db.h"

/*
 * Call once the change is committed, with sql_note_catalog_change in its transaction. Loads go on
 * meanwhile. Until this has ended, `report coverage` says that the change is not yet applied.
 */
bool db_rename_files(PGconn *db, struct error *error);
