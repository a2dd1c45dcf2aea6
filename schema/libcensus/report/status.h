/* How a spool and the database's collectors fare. */
#pragma once

#include "linkstamp/base/json.h"
#include "schema/libcensus/db/db.h"

json_t *status_of_spool(const char *spool, struct error *error);
json_t *status_of_database(PGconn *db, const char *silent_seconds, struct error *error);

/* `status` has the two as "spool" and "database", or null for one that cannot be read. */
void status_print_text(FILE *stream, const json_t *status);
void status_print_prometheus(FILE *stream, const json_t *status);
