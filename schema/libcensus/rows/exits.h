/* How the processes of a run have ended. Start from all zero. */
#pragma once

#include "schema/libcensus/db/row.h"

struct exits {
    uint64_t count; /* of those that ended with a status */
    uint64_t failures;
    uint64_t status;

    uint64_t measured; /* how many of them wrote these three themselves */
    uint64_t elapsed;
    uint64_t cpu_time;
    uint64_t peak_memory;

    uint64_t signals; /* how many a collector saw end by a signal */
    uint64_t crashes; /* of those */
    uint64_t backtraces;
    int signal;
    char *crash; /* the fields of the first crash record */
    size_t crash_size;
};

/* Each takes the fields of one kind of record. */
void exits_add_exit(struct exits *exits, struct span fields);
void exits_add_watched(struct exits *exits, struct span fields);
void exits_add_crash(struct exits *exits, struct span fields);

bool exits_has_any(const struct exits *exits);

/* Writes the columns of census_load.run_exit that follow its key. */
void exits_write(struct row *row, const struct exits *exits);

void exits_release(struct exits *exits);
