/* Ties the processor's ticks to the system's clocks. */
#pragma once

#include <stdint.h>
#include <time.h>

struct clock_pair {
    uint64_t ticks;
    uint64_t nanoseconds;
};

struct clock_pair clock_pair_now(clockid_t clock);

/* Between two pairs of one clock. */
double clock_nanoseconds_per_tick(struct clock_pair earlier, struct clock_pair later);
