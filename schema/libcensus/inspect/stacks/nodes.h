/* Asks each node of a job for its stacks. */
#pragma once

#include "linkstamp/base/error.h"
#include "schema/libcensus/inspect/stacks/merged.h"

struct asking {
    const char *job;
    const char *launcher;   /* the site's; NULL for srun */
    struct strings command; /* to run on each node */
    double seconds;         /* that a node has for its answer */
};

/* A node that does not answer is added with the cause. */
bool nodes_ask(const struct asking *asking, struct merged *merged, struct error *error);
