/* Finds the programs in the command line of srun, mpiexec or aprun. */
#pragma once

#include "linkstamp/base/memory.h"

struct launcher;

/* NULL if the name is no launcher's. */
const struct launcher *launcher_named(struct span name);

/* One of the programs that a command line starts. */
struct launch {
    char *program;          /* its real path, for the caller to free; NULL if none was found */
    char *const *arguments; /* from its own name on */
    size_t argument_count;
    uint64_t ranks; /* 0 if the line does not say */
};

/* Reads one part of a line whose parts are set apart by ":", and returns the next part. */
char *const *launcher_read_part(const struct launcher *launcher, char *const *words,
                                struct launch *launch);
