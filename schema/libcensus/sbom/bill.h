/* A software bill of materials, before it takes the form of a standard. */
#pragma once

#include <jansson.h>

#include "linkstamp/base/memory.h"
#include "schema/libcensus/util/map.h"
#include "schema/libcensus/util/os_release.h"

/* It owns its strings. All but `path` may be NULL. */
struct part {
    size_t number; /* from 1 */
    char *path;
    char *package;
    char *version;
    char *source; /* that names the package */
    char *build_id;
    char *sha256;
    bool is_program;
    bool is_static;
    const char *doubt; /* why it may not be what was used; or NULL */
};

/* `holder` is 0 for the job. */
struct edge {
    size_t holder;
    size_t part;
    bool is_static;
};

/* Start from all zero. */
struct bill {
    char *job; /* its title; NULL where the bill is of its first part */
    struct map parts;
    struct map edges;
};

/* The part with this key. A new one has only its number, and sets `is_new`. */
struct part *bill_part(struct bill *bill, struct span key, bool *is_new);
void bill_join(struct bill *bill, size_t holder, const struct part *part);
void bill_release(struct bill *bill);

/* Sets `sha256`, if the file can be read. */
void part_hash(struct part *part);

/* These are for the caller to free. The package URL is NULL without a package. */
char *part_name(const struct part *part);
char *part_url(const struct part *part, const struct os_release *system);

/* What both standards ask of a document. */
struct heading {
    char uuid[sizeof "01234567-89ab-cdef-0123-456789abcdef"];
    char time[sizeof "2026-12-25T05:21:50Z"];
    struct os_release system;
};

struct heading heading_make(void);
void heading_release(struct heading *heading);

json_t *bill_as_cyclonedx(const struct bill *bill);
json_t *bill_as_spdx(const struct bill *bill);
