/* Loads advisories as flags. */
#pragma once

#include "schema/libcensus/config/settings.h"

/*
 * Each path is a file, a directory or a zip archive; the list ends with NULL. All are read before
 * anything is changed. It prints what became of the records.
 */
bool advisories_load(const struct settings *settings, const char *const *paths,
                     const struct strings *systems, struct error *error);
