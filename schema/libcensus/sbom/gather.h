/* Fills a bill. */
#pragma once

#include "schema/libcensus/db/db.h"
#include "schema/libcensus/sbom/bill.h"

#define DOUBT_INFERRED "inferred from the symbols or strings of the binary that holds it"

/* From the binary, its stamp, and what is installed around it. */
bool bill_of_file(struct bill *bill, const char *path, struct error *error);

/* For the job that the connection's filters name. */
bool bill_of_job(struct bill *bill, PGconn *db, struct error *error);

/* Whether the archive or binary at the path has this build-id, or hash of its content. */
bool file_has_id(const char *path, const char *hexadecimal);
