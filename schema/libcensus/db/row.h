/* Writes rows in COPY's text format. An empty value, or a NULL pointer, is written as NULL. */
#pragma once

#include <stdio.h>

#include "linkstamp/base/digest.h"
#include "linkstamp/base/memory.h"

struct row {
    FILE *stream;
    bool has_column;
};

/* Text that is valid UTF-8 already. */
void row_text(struct row *row, const char *text);

/* A user's bytes, as text. */
void row_bytes(struct row *row, struct span bytes);

/* As text[], without the empty ones. */
void row_array(struct row *row, const struct strings *items);

void row_bytea(struct row *row, struct span bytes);
void row_uuid(struct row *row, struct span id);

/* An id of all zeros is NULL. */
void row_id(struct row *row, struct digest id);

void row_number(struct row *row, uint64_t number);
void row_number_if(struct row *row, bool is_known, uint64_t number); /* else NULL */
void row_real(struct row *row, double number);                       /* NAN is NULL */
void row_boolean(struct row *row, bool value);
void row_null(struct row *row);

/* These three take nanoseconds. */
void row_time(struct row *row, uint64_t since_1970);
void row_date(struct row *row, uint64_t since_1970);
void row_seconds(struct row *row, uint64_t duration);

void row_end(struct row *row);
