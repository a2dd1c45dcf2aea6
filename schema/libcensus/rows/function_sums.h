/* Adds up the functions in the records of detailed processes. */
#pragma once

#include "schema/libcensus/spool/event.h"
#include "schema/libcensus/util/map.h"

#define COUNT_MAX ((UINT64_C(1) << 62) - 1) /* so that two counts have a sum */

struct function_sum {
    struct digest run;
    struct digest library;
    char *name;
    uint64_t time; /* of a start in the run's day */
    bool is_counted;
    bool was_called;
    uint64_t calls;
    uint64_t processes; /* that had it bound */
    uint64_t least;     /* calls of any of those; void if there are none */
    uint64_t most;
    uint64_t timed_calls;
    uint64_t nanoseconds;
    uint64_t own_nanoseconds;
    uint64_t total; /* in the record being read, which may name it twice */
    bool is_in_record;
};

static inline uint64_t count_plus(uint64_t count, uint64_t more)
{
    return more < COUNT_MAX - count ? count + more : COUNT_MAX;
}

typedef struct digest library_keeper(void *context, const struct file_identity *library,
                                     const struct event *event);

/* The map's values are function_sums: one for each run, function and key that `keep` returns. */
void function_sums_add(struct map *sums, struct digest run, const struct event *event,
                       library_keeper *keep, void *context);

void function_sums_release(struct map *sums);
