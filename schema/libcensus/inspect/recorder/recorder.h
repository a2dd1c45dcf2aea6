/* What the threads of a recorder share. */
#pragma once

#include <pthread.h>

#include "schema/libcensus/inspect/recorder/clock.h"
#include "schema/libcensus/inspect/timing/run_directory.h"

struct recorder {
    const char *directory;
    json_t *plan;
    char *name; /* HOST.PID */
    struct clock_pair started;
    bool is_ending; /* the command has ended */

    pthread_mutex_t lock; /* for all below, and for the naming of addresses */
    struct recording **recordings;
    size_t recording_count;
    size_t processes_seen;
    pthread_cond_t has_fewer;
    json_t *ended;     /* the reports on processes that are gone */
    json_t *unstarted; /* the pid and program of those that ended before their code ran */
    struct buffer rules;
    size_t first_rules_size;
    json_t *matched;   /* the patterns of later rules that have found a name, as keys */
    uint64_t reset_at; /* ticks; 0 for never */
    uint64_t epoch;
    size_t unserved; /* processes that got no segment */
    bool has_run_srun;
};

extern struct recorder recorder;

/* Its signals are blocked, since the main thread passes those on to the command. */
bool recorder_start_thread(void *(*function)(void *), void *argument);
