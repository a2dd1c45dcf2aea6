/* Rows that a program has worked out, in the form of a query's result, for any renderer. */
#pragma once

#include <libpq-fe.h>

#include "audit/base/span.h"

/* PostgreSQL's fixed ids of types. */
enum type_id {
    TYPE_BOOLEAN = 16,
    TYPE_BIGINT = 20,
    TYPE_INTEGER = 23,
    TYPE_TEXT = 25,
    TYPE_DOUBLE = 701,
    TYPE_TIMESTAMPTZ = 1184,
};

struct table_column {
    const char *name;
    enum type_id type;
};

struct table_row {
    PGresult *table;
    int number;
    int next_column;
};

PGresult *table_new(const struct table_column *columns, size_t count);
struct table_row table_add_row(PGresult *table);

/* These fill a row from the left. Empty text and NAN are NULL. */
void table_text(struct table_row *row, struct span bytes);
void table_text_as_it_is(struct table_row *row, const char *utf8);
void table_utf8(struct table_row *row, struct span utf8); /* that has been made safe before */
void table_count(struct table_row *row, uint64_t count);
void table_count_unless_zero(struct table_row *row, uint64_t count);
void table_decimal(struct table_row *row, double number, int places);
void table_real(struct table_row *row, double number); /* to 3 digits, or else whole */

/* A table of these rows and columns of another. With NULL for either list, the first `count` are
 * taken. */
struct selection {
    const int *places;
    int count;
};
PGresult *table_select(const PGresult *table, struct selection rows, struct selection columns);

/* For people. It frees the table that it is given. */
PGresult *table_without_empty_columns(PGresult *table);

bool table_is_number(const PGresult *table, int column);
