/* Ties sampled processes to their runs, and appends their records. */
#pragma once

#include "schema/libcensus/inspect/profile/processes.h"
#include "schema/libcensus/spool/event.h"

/* What a start record says of its process. */
struct run_start {
    uid_t uid;
    uint64_t run_key;
    uint64_t time;
    bool in_container;
    uint64_t program; /* a hash of its build-id; 0 without one */
};

/* Set the first three; the rest start from zero. */
struct tracking {
    const char *spool;
    uint64_t period;
    uint64_t began; /* the sampling */
    struct processes processes;
};

struct run_start run_start_of(uid_t uid, const struct event *event);

/* For a record from before the sampling began. It counts if its process still runs. */
void tracking_adopt(struct tracking *tracking, pid_t pid, const struct run_start *start);

/* For notes_take. The data of a NOTE_OWN is a struct run_start. */
void tracking_take(void *tracking, const struct note *note);

void tracking_ask_gpus(struct tracking *tracking);

/* Appends the records of the processes that have ended, and of those that have waited long enough.
 */
void tracking_settle(struct tracking *tracking, uint64_t now);

/* Appends all records, and releases everything. */
void tracking_finish(struct tracking *tracking, uint64_t now);
