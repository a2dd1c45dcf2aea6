/*
 * The files of a trace, by which it is verified and copied. A manifest is a JSON array with an
 * object for each: name (below the anchor's folder), size, modified, sample (a hash of its ends)
 * and, where it was read whole, checksum.
 */
#pragma once

#include <jansson.h>

#include "linkstamp/base/error.h"
#include "linkstamp/base/memory.h"

/* The real path of the anchor file that `path` is, or that is alone in that folder. */
char *manifest_find_anchor(const char *path, struct error *error);

/* The anchor is its first file. */
json_t *manifest_make(const char *anchor, bool reads_whole, struct error *error);

/* Adds a line for each file that is missing or changed. `by_time` is for those with no checksum. */
void manifest_check(const char *anchor, const json_t *manifest, bool by_time,
                    struct strings *findings);

/* Gives a new manifest what an older one of the same trace knows. NULL, or a file that differs. */
const char *manifest_inherit(json_t *manifest, const json_t *older, bool is_same_place);

/* Copies the files, with their times, into a folder that has none of them. */
bool manifest_copy(const char *anchor, const json_t *manifest, const char *folder,
                   struct error *error);
