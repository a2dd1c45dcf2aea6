/* The whole picture as one HTML file, which needs no other. */
#pragma once

#include <jansson.h>

#include "schema/libcensus/report/report_query.h"

/* `filters` is an object of the options that were given, for the page to name. */
bool page_write(const struct report_query *query, json_t *filters, const char *path,
                struct error *error);

/* The page with this data. Without "tables" in that, it asks its server for them. */
void page_put(FILE *stream, const json_t *data);
