/* Prunes one server, or forgets a person on it, in steps. To do either again finishes it. */
#pragma once

#include "schema/libcensus/db/db.h"

bool removal_prune(PGconn *db, const char *first_kept, const char *first_arguments,
                   struct error *error);

/* In these three, `person` is the JSON object that census_private.identify has given. */

/* Notes who they are, since forgetting removes the clues to that. */
bool removal_begin_forgetting(PGconn *db, const char *person, struct error *error);
bool removal_forget(PGconn *db, const char *person, struct error *error);

/* Drops the note. It fails if records of theirs have been loaded meanwhile. */
bool removal_end_forgetting(PGconn *db, const char *person, struct error *error);
