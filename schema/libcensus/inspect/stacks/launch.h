/* Runs launchers side by side, and reads what they print. */
#pragma once

#include "schema/libcensus/inspect/stacks/answers.h"

struct launch {
    struct strings words; /* the command; all else starts from zero */
    pid_t pid;
    int output;
    char *partial_line;
    char *complaint; /* what else it has printed, or why it has failed; NULL for nothing */
    bool has_failed;
};

/* Those that have not ended within the time are ended. */
void launch_all(struct launch *launches, size_t count, double seconds, struct answers *answers);

void launch_release(struct launch *launch);
