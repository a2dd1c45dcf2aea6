/* What a linker prints for -t: each file that it opens, and each member that it takes. */
#pragma once

#include "linkstamp/elf/linker_kind.h"
#include "linkstamp/wrap/inputs.h"

struct trace_request {
    enum linker_kind linker;
    bool has_our_version; /* the first line answers our -v */
    unsigned users_level; /* 1 if they asked for files, 2 for members as well */
    const struct strings *our_objects;
};

/*
 * Parses the linker's stdout, and returns the answer to our -v. `passed_on`, if given, gets what
 * the user would have seen: all but the lines that name our objects or lie beyond the user's own
 * level.
 */
struct span trace_parse(struct inputs *inputs, struct span text, struct trace_request request,
                        FILE *passed_on);
