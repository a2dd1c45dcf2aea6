/*
 * With no argument, it only starts. With "loops", it prints the nanoseconds of a binding, a call, a
 * counted point and a summarized one. With "modes", those of a call, a region and a point.
 */
#include <stdio.h>

#include "audit/base/sys.h"
#include "audit/include/libcensus.h"
#include "schema/libcensus/estimate/probe/many.h"

enum {
    REPEATS = 100000,
    ROUNDS = 9,
    MODE_ROUNDS = 3,
};

#define CALL(name) name(0);

static void call(void)
{
    for (int i = 0; i < REPEATS;)
        i = f000(i);
}

static void count(void)
{
    for (int i = 0; i < REPEATS; i++)
        LIBCENSUS_POINT("a.counted.point");
}

static void summarize(void)
{
    for (int i = 0; i < REPEATS; i++)
        LIBCENSUS_NUMBER("a.summarized.point", i);
}

static void pass_region(void)
{
    for (int i = 0; i < REPEATS; i++) {
        LIBCENSUS_BEGIN("a.region");
        LIBCENSUS_END("a.region");
    }
}

static void bind(void)
{
    MANY(CALL)
}

static double best_of(void (*work)(void), int rounds, int repeats)
{
    uint64_t best = UINT64_MAX;
    for (int round = 0; round < rounds; round++) {
        uint64_t start = sys_clock(CLOCK_MONOTONIC);
        work();
        uint64_t took = sys_clock(CLOCK_MONOTONIC) - start;
        best = took < best ? took : best;
    }
    return (double)best / repeats;
}

int main(int words, char **arguments)
{
    if (words < 2)
        return 0;
    if (span_equals(span_of(arguments[1]), SPAN("modes"))) {
        printf("%f", best_of(call, MODE_ROUNDS, REPEATS));
        printf(" %f", best_of(pass_region, MODE_ROUNDS, REPEATS));
        printf(" %f\n", best_of(count, MODE_ROUNDS, REPEATS));
        return 0;
    }
    printf("%f", best_of(bind, 1, MANY_COUNT));
    printf(" %f", best_of(call, ROUNDS, REPEATS));
    printf(" %f %f\n", best_of(count, 1, REPEATS), best_of(summarize, 1, REPEATS));
    return 0;
}
