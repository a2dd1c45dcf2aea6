#include "audit/timer/counters.h"

#include <sys/ioctl.h>

#include "audit/record/perf_counter.h"

enum {
    FIRST_DESCRIPTOR_MAX = 4096
};

/* The program may have closed the descriptor, and opened a file of its own there. */
static bool is_still_ours(const struct thread_counters *counters, size_t index)
{
    uint64_t id = 0;
    return SYS_CALL(SYS_ioctl, counters->descriptors[index], PERF_EVENT_IOC_ID, &id) == 0 &&
           id == counters->ids[index];
}

static void close_all(struct thread_counters *counters)
{
    for (size_t i = 0; i < counters->count; i++)
        if (is_still_ours(counters, i))
            sys_close(counters->descriptors[i]);
    counters->count = 0;
}

/* So that the program's own files get the numbers that they would have had. */
static int move_up(int descriptor)
{
    struct rlimit limit = {0, 0};
    SYS_CALL(SYS_prlimit64, 0, RLIMIT_NOFILE, NULL, &limit);
    rlim_t first = limit.rlim_cur / 2;
    int moved = (int)SYS_CALL(SYS_fcntl, descriptor, F_DUPFD_CLOEXEC,
                              first < FIRST_DESCRIPTOR_MAX ? first : FIRST_DESCRIPTOR_MAX);
    sys_close(descriptor);
    return moved;
}

void counters_open(struct thread *thread)
{
    const struct timing_segment *segment = timer.segment;
    struct thread_counters *own = &thread->counters;
    close_all(own);
    for (size_t i = 0; i < segment->counter_count; i++) {
        if (counter_is_of_rusage(segment->counters[i]))
            continue;
        int descriptor = counter_open(segment->counters[i], own->count ? own->descriptors[0] : -1);
        if (descriptor >= 0)
            descriptor = move_up(descriptor);
        if (descriptor < 0) {
            STORE(thread->shared->counter_error, -descriptor);
            close_all(own);
            return;
        }
        SYS_CALL(SYS_ioctl, descriptor, PERF_EVENT_IOC_ID, &own->ids[own->count]);
        own->descriptors[own->count++] = descriptor;
    }
    if (own->count)
        SYS_CALL(SYS_ioctl, own->descriptors[0], PERF_EVENT_IOC_ENABLE, 0);
}

static uint64_t context_switches(void)
{
    struct rusage usage;
    SYS_CALL(SYS_getrusage, RUSAGE_THREAD, &usage);
    return (uint64_t)(usage.ru_nvcsw + usage.ru_nivcsw);
}

bool counters_read(struct thread *thread, uint64_t *values)
{
    const struct timing_segment *segment = timer.segment;
    const struct thread_counters *own = &thread->counters;
    uint64_t group[1 + TIMING_COUNTERS_MAX]; /* their count comes first */
    long size = (long)((1 + own->count) * sizeof *group);
    if (own->count &&
        (!is_still_ours(own, 0) || sys_read(own->descriptors[0], group, sizeof group) != size))
        return false;
    size_t taken = 0;
    for (size_t i = 0; i < segment->counter_count; i++) {
        if (counter_is_of_rusage(segment->counters[i]))
            values[i] = context_switches();
        else if (taken < own->count)
            values[i] = group[++taken];
        else
            return false;
    }
    return true;
}
