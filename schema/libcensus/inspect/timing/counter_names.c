#include "schema/libcensus/inspect/timing/counter_names.h"

#include <string.h>

#include "audit/base/pattern.h"
#include "audit/record/perf_counter.h"
#include "linkstamp/base/memory.h"

#define HARDWARE(name)                           \
    {                                            \
        PERF_TYPE_HARDWARE, PERF_COUNT_HW_##name \
    }
#define SOFTWARE(name)                           \
    {                                            \
        PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##name \
    }

enum {
    OPERATION_SHIFT = 8,
    RESULT_SHIFT = 16,
};

static const struct {
    const char *names;
    struct timing_counter counter;
} counters[] = {
    {"cycles cpu-cycles", HARDWARE(CPU_CYCLES)},
    {"instructions", HARDWARE(INSTRUCTIONS)},
    {"cache-references", HARDWARE(CACHE_REFERENCES)},
    {"cache-misses", HARDWARE(CACHE_MISSES)},
    {"branches branch-instructions", HARDWARE(BRANCH_INSTRUCTIONS)},
    {"branch-misses", HARDWARE(BRANCH_MISSES)},
    {"bus-cycles", HARDWARE(BUS_CYCLES)},
    {"ref-cycles", HARDWARE(REF_CPU_CYCLES)},
    {"stalled-cycles-frontend idle-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND)},
    {"stalled-cycles-backend idle-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND)},
    {"cpu-clock", SOFTWARE(CPU_CLOCK)},
    {"task-clock", SOFTWARE(TASK_CLOCK)},
    {"page-faults faults", SOFTWARE(PAGE_FAULTS)},
    {"minor-faults", SOFTWARE(PAGE_FAULTS_MIN)},
    {"major-faults", SOFTWARE(PAGE_FAULTS_MAJ)},
    {"context-switches cs", SOFTWARE(CONTEXT_SWITCHES)},
    {"alignment-faults", SOFTWARE(ALIGNMENT_FAULTS)},
    {"emulation-faults", SOFTWARE(EMULATION_FAULTS)},
};

/* Such as L1-dcache-load-misses. The lists are in the order of the kernel's numbers. */
static bool find_of_cache(struct span name, struct timing_counter *counter)
{
    static const char *const caches[] = {"L1-dcache", "L1-icache", "LLC", "dTLB",
                                         "iTLB",      "branch",    "node"};
    static const char *const results[][2] = {
        {"loads", "load-misses"}, {"stores", "store-misses"}, {"prefetches", "prefetch-misses"}};
    for (size_t cache = 0; cache < COUNT_OF(caches); cache++) {
        for (size_t operation = 0; operation < COUNT_OF(results); operation++) {
            for (size_t result = 0; result < COUNT_OF(*results); result++) {
                AUTO_FREE char *known = format("%s-%s", caches[cache], results[operation][result]);
                *counter = (struct timing_counter){PERF_TYPE_HW_CACHE,
                                                   cache | operation << OPERATION_SHIFT |
                                                       result << RESULT_SHIFT};
                if (span_equals(name, span_of(known)))
                    return true;
            }
        }
    }
    return false;
}

static bool find_raw(struct span name, struct timing_counter *counter)
{
    AUTO_FREE char *digits = span_to_string(span_skip(name, 1));
    size_t size = strspn(digits, "0123456789abcdefABCDEF");
    *counter = (struct timing_counter){PERF_TYPE_RAW, strtoull(digits, NULL, 16)};
    return span_starts_with(name, SPAN("r")) && size && size <= 2 * sizeof counter->config &&
           !digits[size];
}

bool counter_named(struct span name, struct timing_counter *counter, struct error *error)
{
    if (span_ends_with(name, SPAN(":u"))) /* as all are */
        name.size -= SPAN(":u").size;
    for (size_t i = 0; i < COUNT_OF(counters); i++) {
        *counter = counters[i].counter;
        if (pattern_list_matches(span_of(counters[i].names), name))
            return true;
    }
    return find_of_cache(name, counter) || find_raw(name, counter) ||
           FAIL_USAGE(
               error,
               "there is no counter '%.*s'; take cycles, instructions, cache-misses, "
               "page-faults, context-switches, another of 'perf list hw cache', or a raw one "
               "such as r01c2",
               SPAN_ARGUMENTS(name));
}

bool counter_check(struct span name, struct timing_counter counter, struct error *error)
{
    if (counter_is_of_rusage(counter))
        return true;
    AUTO_CLOSE int descriptor = counter_open(counter, -1);
    if (descriptor >= 0)
        return true;
    if (descriptor == -EACCES || descriptor == -EPERM || descriptor == -ENOSYS)
        return FAIL(error,
                    "the counter %.*s is not available: that needs kernel.perf_event_paranoid at 2 "
                    "or less, and no filter on perf_event_open",
                    SPAN_ARGUMENTS(name));
    return FAIL(error,
                "the counter %.*s is not available on this machine; virtual ones often have only "
                "software events, such as page-faults",
                SPAN_ARGUMENTS(name));
}
