/* Samples and maps from perf_event_open, in two ring buffers for each CPU. */
#pragma once

#include "audit/record/timing.h"
#include "schema/libcensus/inspect/profile/notes.h"

struct sampling_request {
    bool is_of_node; /* else of the programs that the calling thread starts, outside the kernel */
    bool has_stacks;
    uint64_t period;                         /* nanoseconds, or events */
    const struct timing_counter *data_event; /* if set, the addresses that cause it are sampled */
};

/* Start from all zero. */
struct rings {
    struct ring *items;
    size_t count;
    bool has_stacks;
    bool is_of_data;
};

/* `poller` is an epoll descriptor, which becomes readable when a ring is half full. */
bool rings_open(struct rings *rings, const struct sampling_request *request, int poller,
                struct error *error);

void rings_read(struct rings *rings, struct notes *notes);

void rings_release(struct rings *rings);
