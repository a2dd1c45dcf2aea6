/* Samples the addresses that cause an event, in all that the recorder starts, for --by-data. */
#pragma once

#include <jansson.h>
#include <sys/types.h>

#include "audit/base/span.h"

struct data_sample {
    uint64_t time; /* of CLOCK_REALTIME */
    uint64_t address;
};

/* The samples of one process that wait to be taken. */
struct sample_queue {
    pid_t pid;
    struct data_sample *items;
    size_t count;
};

/* Call in the thread that will start the command. `data` is the plan's; NULL for no samples. */
void data_samples_start(const json_t *data);

/* The queue must stay where it is until it is closed. */
void sample_queue_open(struct sample_queue *queue, pid_t pid);
void sample_queue_close(struct sample_queue *queue);

/* Moves all its samples so far to the result, whose items are the caller's to free. */
struct sample_queue sample_queue_take(struct sample_queue *queue);

/* Adds what was lost, and any problem. */
void data_samples_describe(json_t *report);
void data_samples_reset(void);
