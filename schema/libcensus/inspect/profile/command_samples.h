/* The samples of a user's own command, by process and place. */
#pragma once

#include <jansson.h>

#include "schema/libcensus/inspect/profile/processes.h"
#include "schema/libcensus/util/map.h"

/* Start from all zero. */
struct command_samples {
    struct processes processes;
    struct map counts;
    struct map stacks;
    uint64_t lost;
    bool has_run_srun;
};

/* For notes_take. */
void command_samples_take(void *samples, const struct note *note);

/* Forgets the processes that have ended, but not their samples. */
void command_samples_settle(struct command_samples *samples);

/* What inspect/profile_parts.c reads. It releases the samples. */
json_t *command_samples_finish(struct command_samples *samples);
