/*
 * The site's folder for copies of traces. Each has a folder there with a random name, which belongs
 * to its user. It is closed to others until the trace is shared.
 */
#pragma once

#include <jansson.h>

#include "schema/libcensus/config/settings.h"

#define STORE_VARIABLE "LIBCENSUS_TRACE_STORE"

/* Copies a trace, and sets its "path" and "store_name". Returns the new folder. */
char *store_add(const struct settings *settings, json_t *trace, struct error *error);

/*
 * Sets `folder` to that of a trace's copy, for the caller to free; NULL if it has none, or that has
 * gone. It fails for a copy that is not in the store in force.
 */
bool store_find_copy(const struct settings *settings, const json_t *trace, char **folder,
                     struct error *error);

bool store_open_to_others(const char *folder, bool is_open, struct error *error);
