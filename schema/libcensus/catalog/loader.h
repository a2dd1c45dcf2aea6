/* Finds the libraries that the loader would give a binary, if no variable told it otherwise. */
#pragma once

#include "linkstamp/elf/binary.h"
#include "schema/libcensus/util/map.h"

/* Start from all zero. It keeps what it has read. */
struct loader {
    struct map objects; /* by path */
    struct map cache;   /* ld.so.cache: the paths for each name */
    bool has_read_cache;
};

struct needs {
    struct file_identity
        *libraries; /* by the paths that would be opened; valid while the loader is */
    size_t count;
    struct strings missing; /* the names that it would not find */
};

/* Follows DT_NEEDED to the end. */
struct needs loader_resolve(struct loader *loader, const char *path);

void needs_release(struct needs *needs);
void loader_release(struct loader *loader);
