/* The rules by which applications are recognised: sections like "[GROMACS]", with lines like "name
 * = gmx". */
#pragma once

#include "schema/libcensus/db/db.h"

/* Writes the rows of the site's rules for COPY, or names the line and the cause. */
bool applications_read(const char *path, FILE *rows, struct error *error);

bool applications_store_built_in(PGconn *db, struct error *error);
