/* One of XALT's JSON records, read and checked. */
#pragma once

#include "linkstamp/base/error.h"
#include "linkstamp/base/json.h"

/* In the order in which they must be loaded. */
enum xalt_kind {
    XALT_LINK_OR_START,
    XALT_END,
    XALT_PACKAGE,
    XALT_KIND_COUNT
};

enum xalt_kind xalt_kind_by_name(const char *path);

/* NULL if it is no JSON object, or fails its checksum. */
json_t *xalt_read(const char *path, struct error *error);

/* A member's text; empty where XALT says "unknown". */
struct span xalt_text(const json_t *object, const char *key);

/* A member that is a number, or the text of one; else `otherwise`. */
double xalt_number(const json_t *object, const char *key, double otherwise);

/* Undoes the second escaping of a run's exec_path. The result is the caller's to free. */
char *xalt_unescape(struct span text);
