#include "schema/libcensus/inspect/recorder/clock.h"

#include "audit/base/sys.h"
#include "audit/base/ticks.h"

enum {
    TRIES = 8 /* since an interrupt may come between the readings */
};

struct clock_pair clock_pair_now(clockid_t clock)
{
    struct clock_pair best = {0, 0};
    uint64_t least_gap = UINT64_MAX;
    for (int i = 0; i < TRIES; i++) {
        struct timespec now;
        uint64_t before = ticks_now();
        clock_gettime(clock, &now);
        uint64_t gap = ticks_now() - before;
        if (gap >= least_gap)
            continue;
        least_gap = gap;
        best.ticks = before + gap / 2;
        best.nanoseconds = (uint64_t)now.tv_sec * NANOSECONDS_PER_SECOND + (uint64_t)now.tv_nsec;
    }
    return best;
}

double clock_nanoseconds_per_tick(struct clock_pair earlier, struct clock_pair later)
{
    uint64_t ticks = ticks_between(earlier.ticks, later.ticks);
    return ticks ? (double)(later.nanoseconds - earlier.nanoseconds) / (double)ticks : 0;
}
