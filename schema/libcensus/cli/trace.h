/* The actions of `libcensus trace`, and what they share. */
#pragma once

#include <jansson.h>

#include "schema/libcensus/cli/cli.h"

cli_action trace_add, trace_find, trace_show, trace_stale;
cli_action trace_get, trace_verify, trace_share, trace_remove;
cli_action trace_finish;

/* Writes the page of `show --html`. */
bool trace_draw(const struct settings *settings, const char *number_or_path, const char *page_path,
                struct error *error);

/* The "path" and "files" of a trace that can be read. It notes the use. */
json_t *trace_use(const struct settings *settings, const char *number, struct error *error);

/* Checks a trace's number as it was typed. */
bool trace_check_number(const char *word, struct error *error);

/* Prints a line, safe for a terminal. */
__attribute__((format(printf, 1, 2))) void trace_say(const char *pattern, ...);

/* Sends one JSON parameter, and reads the one JSON value of the result. */
json_t *trace_call(PGconn *db, const char *sql, const json_t *parameter, struct error *error);

/* The values of a repeated option, as an array. Commas separate several where `is_list`. */
json_t *trace_values(const struct strings *typed, bool is_list);
