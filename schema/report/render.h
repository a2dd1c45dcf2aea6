/* Prints the result of a query. Users' text stays text in each format. */
#pragma once

#include <libpq-fe.h>
#include <stdio.h>

void render_table(FILE *stream, const PGresult *result);
void render_csv(FILE *stream, const PGresult *result);

/* An array of objects. */
void render_json(FILE *stream, const PGresult *result);
