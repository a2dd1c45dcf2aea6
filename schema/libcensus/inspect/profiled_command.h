/* `libcensus run --profile`. */
#pragma once

#include "linkstamp/base/error.h"
#include "schema/libcensus/inspect/profile_parts.h"
#include "schema/libcensus/util/render.h"

struct profile_request {
    uint64_t rate;
    const char *folded_path; /* or NULL */
    renderer *render;
    bool is_for_people;
    bool is_overview; /* a short table for each level; else all rows of this one */
    enum profile_level level;
};

/* Runs the command, and prints on stderr. False only if it was not started. */
bool profiled_command_run(char **command, const struct profile_request *request, int *status,
                          struct error *error);
