/* Prints the result of a query. Users' text stays text in each format. */
#pragma once

#include <jansson.h>
#include <libpq-fe.h>
#include <stdio.h>

#include "linkstamp/base/error.h"

#define RENDER_JSON_FLAGS JSON_REAL_PRECISION(15) /* so that 0.1 stays 0.1 */

typedef void renderer(FILE *stream, const PGresult *result);

/* For "table", "csv" or "json", which is an array of objects. */
renderer *render_choose(const char *name, struct error *error);

/* As an array of objects. */
json_t *render_rows(const PGresult *result);
