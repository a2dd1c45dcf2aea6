/* The options that narrow a report. Each becomes a PostgreSQL parameter census.NAME. */
#pragma once

#include "linkstamp/base/json.h"
#include "linkstamp/base/options.h"
#include "schema/sql/sql.h"

enum {
    FILTERS_MAX = 32
};

/* Start from all zero. */
struct typed_filters {
    struct strings values[FILTERS_MAX];
    bool switches[FILTERS_MAX];
};

/* Stands for `report --html` where a report is asked for. */
extern const struct sql_report whole_page;

/* Writes the options with which cli_parse fills `given`. */
void filters_add_options(struct typed_filters *given, struct cli_option options[FILTERS_MAX]);

/* Checks what was typed, and puts each parameter's name and value into the object `asked`. */
bool filters_read(const struct typed_filters *given, const struct sql_report *report, json_t *asked,
                  struct error *error);

void filters_release(struct typed_filters *given);

/* What tells jobs with one id apart. Either may be NULL. */
struct job_scope {
    const char *cluster;
    const char *user;
};

json_t *filters_of_scope(const struct job_scope *scope);
