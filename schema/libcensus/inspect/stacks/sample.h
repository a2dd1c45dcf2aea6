/* The stacks of running processes on this node. */
#pragma once

#include "schema/libcensus/inspect/stacks/merged.h"

struct sampling {
    uint64_t samples;
    double interval; /* seconds */
    bool is_full;    /* no frame is cut */
};

/* A process that cannot be read is added with the cause. */
void sample_processes(const struct numbers *pids, const struct sampling *sampling,
                      struct merged *merged);
