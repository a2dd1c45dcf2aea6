/* Finds the variable or block that a sampled address lay in at its time, and counts the samples. */
#pragma once

#include "audit/record/timing.h"
#include "schema/libcensus/inspect/recorder/clock.h"
#include "schema/libcensus/inspect/recorder/data_samples.h"
#include "schema/libcensus/util/map.h"

/* Start from all zero. */
struct data_objects {
    struct sample_queue queue;
    struct clock_pair last_round;
    struct change *changes; /* allocations, frees and samples, which are yet to be put in order */
    size_t change_count;
    uint64_t arrivals;

    /* Under the recorder's lock. */
    void *blocks; /* a tree of those that are allocated, and of the variables that were found */
    size_t block_count;
    struct map tallies;
};

void data_objects_start(struct data_objects *data, pid_t pid);
void data_objects_add_events(struct data_objects *data, struct span events);

/* Counts all up to a time, whose events must have been added. It takes the recorder's lock. */
void data_objects_settle(struct data_objects *data, struct timing_segment *segment,
                         struct clock_pair until);

json_t *data_objects_list(const struct data_objects *data, struct timing_segment *segment);
void data_objects_reset(struct data_objects *data);
void data_objects_release(struct data_objects *data);
