/* What `ld -t -t` prints: each file that it opens, and each member that it takes from an archive.
 */
#pragma once

#include "linkstamp/base/memory.h"

struct traced_archive {
    char *path;
    struct strings members;
    bool is_thin;
};

struct trace {
    struct strings files;
    struct traced_archive *archives; /* only those that gave a member */
    size_t archive_count;
    bool used_lto;
};

/*
 * Parses the linker's stdout, and writes to `passed_on` what the user would have seen without us:
 * all but the lines that name `our_objects` or lie beyond the user's own trace level.
 */
void trace_parse(struct trace *trace, struct span text, unsigned users_level,
                 const struct strings *our_objects, FILE *passed_on);

/* The linker names a thin archive's members like any other file. This moves them to their archive.
 */
void trace_find_thin_members(struct trace *trace);

void trace_release(struct trace *trace);
