/* Tells on stderr how far a long task has come: in one line on a terminal, and rarely elsewhere. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

/* Set `unit` and `total`. */
struct progress {
    const char *unit; /* such as "files" */
    uint64_t total;
    uint64_t done;
    time_t told_at;
    bool has_open_line;
};

void progress_step(struct progress *progress);

/* Clears the line. Call it before other output, and at the end. */
void progress_clear(struct progress *progress);
