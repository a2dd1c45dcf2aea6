/* How a counter is opened, by the timer and by the check that comes before the run. */
#pragma once

#include <linux/perf_event.h>

#include "audit/base/sys.h"
#include "audit/record/timing.h"

/* perf_event sees a switch of context only with the right to watch the kernel. getrusage needs
 * none. */
static inline bool counter_is_of_rusage(struct timing_counter counter)
{
    return counter.type == PERF_TYPE_SOFTWARE && counter.config == PERF_COUNT_SW_CONTEXT_SWITCHES;
}

/* For the calling thread, outside the kernel. `leader` is -1 for the first of a group. */
static inline int counter_open(struct timing_counter counter, int leader)
{
    struct perf_event_attr event = {
        .type = counter.type,
        .size = sizeof event,
        .config = counter.config,
        .read_format = PERF_FORMAT_GROUP,
        .pinned = leader < 0, /* so that it is exact, or else cannot be read */
        .disabled = leader < 0,
        .exclude_kernel = true,
        .exclude_hv = true,
    };
    return (int)SYS_CALL(SYS_perf_event_open, &event, 0, -1, leader, PERF_FLAG_FD_CLOEXEC);
}
