/* The processes and threads of a trace, in the order that the archive gives them. */
#pragma once

#include "schema/libcensus/inspect/timing/run_directory.h"

/* Turns a node's ticks into nanoseconds since 1970. */
struct node {
    const char *name;
    uint64_t ticks;
    uint64_t nanoseconds;
    double per_tick;
};

struct process {
    const json_t *report; /* NULL for a rank of which nothing is known */
    bool is_stale;
    uint32_t node;
    int64_t rank;
    uint32_t world_start; /* the number of the process that is its rank 0 */
    uint32_t world_size;
    uint64_t started;
    uint64_t ended;
    uint64_t bytes; /* of its events */
};

/* The first threads come first, with the numbers of their processes. */
struct location {
    uint32_t process;
    uint32_t place; /* of its thread in the timer */
    uint32_t pieces;
    uint64_t events; /* once they are written */
};

struct layout {
    struct node *nodes;
    size_t node_count;
    struct process *processes;
    size_t process_count;
    size_t rank_count; /* these come first, world by world */
    struct location *locations;
    size_t location_count;
    uint64_t started;
    uint64_t bytes;
};

void layout_make(struct layout *layout, const json_t *reports, const char *events_directory);

static inline uint64_t node_time(const struct node *node, uint64_t ticks)
{
    return node->nanoseconds +
           (uint64_t)(int64_t)((double)(int64_t)(ticks - node->ticks) * node->per_tick);
}

/* What its report says of the trace. */
static inline const json_t *process_trace(const struct process *process, const char *key)
{
    return json_object_get(json_object_get(process->report, "trace"), key);
}
