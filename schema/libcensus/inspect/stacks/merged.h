/* The distinct stacks of many processes, each with those that have it. Start from all zero. */
#pragma once

#include <jansson.h>

#include "schema/libcensus/inspect/stacks/frame.h"
#include "schema/libcensus/inspect/stacks/numbers.h"
#include "schema/libcensus/util/map.h"

#define STATE_OF_SIGNAL "got " /* and then its name */

enum {
    LISTED_PROCESSES_MAX = 64, /* unless all are asked for */
    NO_RANK = -1,
};

/* What a thread did over several samples. */
enum motion {
    MOTION_UNKNOWN,
    MOTION_STUCK,
    MOTION_WAITING, /* in the same call of MPI each time */
    MOTION_POLLING, /* at the same place each time, but awake in between */
    MOTION_MOVING,
    MOTION_COUNT,
};

extern const char *const motion_names[MOTION_COUNT];

/* Threads merge if they agree in all of this. No string is NULL. */
struct stack {
    const char *program;
    const char *step;
    const char *state;
    const char *problem; /* why it has no frames */
    bool is_main_thread;
    enum motion motion;
    struct frames frames;
};

struct merged_stack {
    struct stack stack;
    struct numbers ranks;
    struct numbers pids;   /* of the processes without a rank */
    uint64_t samples;      /* one for each time that a thread was seen there */
    uint64_t least_memory; /* resident bytes of a process; 0 if unknown */
    uint64_t most_memory;
};

struct process_facts {
    int64_t rank;
    uint32_t pid;
    uint64_t memory;
    const char *host;
    const char *program;
    const char *state;
};

struct merged {
    struct map stacks; /* of struct merged_stack */
    uint64_t process_count;
    bool lists_all;
    json_t *processes;    /* an object for each, while they are few or all are listed */
    json_t *silent_nodes; /* the cause for each name */
};

/* The merged stack that is like this one. It copies what it keeps. */
struct merged_stack *merged_find(struct merged *merged, const struct stack *stack);

void merged_stack_add_memory(struct merged_stack *stack, uint64_t bytes);

/* Adds one sample of one thread. */
void merged_add(struct merged *merged, const struct stack *stack,
                const struct process_facts *process);

/* Call once for each process. */
void merged_add_process(struct merged *merged, const struct process_facts *process);

void merged_add_silent_node(struct merged *merged, const char *node, struct span cause);

/* Call once all are in. If nothing moves, those that wait in MPI are stuck. */
void merged_judge(struct merged *merged);

void merged_release(struct merged *merged);
