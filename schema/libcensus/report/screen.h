/* A result as a table that fits a terminal. */
#pragma once

#include <libpq-fe.h>

#include "linkstamp/base/error.h"
#include "schema/libcensus/util/terminal.h"

struct screen {
    struct terminal terminal;
    const char *columns; /* their names, the most needed first. Those that are empty or do not fit
                            are left out */
    const char *figure;  /* the column that gets a bar, and always stays; or NULL */
    bool keeps_all;      /* of those columns, as the user has chosen them */
    int rows;            /* the most to show */
};

/* What was left out. */
struct omissions {
    int columns;
    bool has_cut_text;
};

struct omissions screen_print(const struct screen *screen, const PGresult *result);

/* Prints a sentence, on as many lines as it needs. */
__attribute__((format(printf, 2, 3))) void screen_remark(const struct terminal *terminal,
                                                         const char *pattern, ...);
