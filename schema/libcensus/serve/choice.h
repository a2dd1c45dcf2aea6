/* The rows of a result that a request asks for, in its order. source.js does the same for the page
 * in a file. */
#pragma once

#include <jansson.h>
#include <libpq-fe.h>
#include <stdbool.h>

struct choice {
    const json_t *match; /* an object with the value that each of some columns must have */
    const char *words;   /* each of which some cell must hold; or NULL */
    const char *sort;    /* a column's name, or NULL */
    bool descends;
};

struct chosen {
    int *rows; /* the caller's to free */
    int count;
    int unsearched; /* the count without the words */
};

/* Of the first `count` rows. */
struct chosen choose_rows(const PGresult *result, int count, const struct choice *choice);
