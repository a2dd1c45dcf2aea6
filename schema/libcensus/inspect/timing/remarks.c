#include "schema/libcensus/inspect/timing/remarks.h"

#include <inttypes.h>
#include <string.h>

#include "linkstamp/base/error.h"
#include "schema/libcensus/inspect/stacks/numbers.h"
#include "schema/libcensus/inspect/timing/figures.h"
#include "schema/libcensus/inspect/timing/run_directory.h"

#define WAITED_SHARE_MIN 0.02

/* True counts as 1. */
static double sum_of(const json_t *objects, const char *key)
{
    double sum = 0;
    for (size_t i = 0; i < json_array_size(objects); i++)
        sum += json_real_in(json_array_get(objects, i), key) +
               json_true_in(json_array_get(objects, i), key);
    return sum;
}

static const char *any_text_of(const json_t *objects, const char *key)
{
    for (size_t i = 0; i < json_array_size(objects); i++)
        if (*json_text_in(json_array_get(objects, i), key))
            return json_text_in(json_array_get(objects, i), key);
    return NULL;
}

static size_t count_endings(const json_t *processes, const char *ending)
{
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(processes); i++) {
        const json_t *process = json_array_get(processes, i);
        count += figures_run_seconds(process) > 0 &&
                 strcmp(json_text_in(process, "ending"), ending) == 0;
    }
    return count;
}

static void remark_on_ranks(const json_t *processes)
{
    AUTO(numbers_release) struct numbers ranks = {0};
    uint64_t world_size = 0;
    for (size_t i = 0; i < json_array_size(processes); i++) {
        const json_t *process = json_array_get(processes, i);
        uint64_t size = (uint64_t)json_number_in(process, "world_size");
        uint32_t rank = (uint32_t)json_number_in(process, "rank");
        world_size = size > world_size ? size : world_size;
        if (size)
            numbers_add(&ranks, rank, rank);
    }
    uint64_t seen = numbers_sort(&ranks);
    if (seen < world_size)
        print_warning("only %" PRIu64 " of %" PRIu64
                      " ranks are in these figures. For those on other "
                      "nodes, put 'libcensus run' right before the launcher, inside the job",
                      seen, world_size);
}

static void remark_on_recorders(const json_t *reports, bool has_ended)
{
    if (sum_of(reports, "has_run_srun") > 0)
        print_warning("what srun has started is missing; put 'libcensus run' right before srun");
    if (sum_of(reports, "is_stale") > 0)
        print_warning("%.0f of %zu recorders %s, so their figures are old or missing",
                      sum_of(reports, "is_stale"), json_array_size(reports),
                      has_ended ? "were killed" : "have not answered");
    if (sum_of(reports, "unserved") > 0)
        print_warning("%.0f of the processes could not be measured, or did not get to start",
                      sum_of(reports, "unserved"));
    if (any_text_of(reports, "sampling_problem"))
        print_warning("%s", any_text_of(reports, "sampling_problem"));
    if (sum_of(reports, "samples_lost") > 0)
        print_warning("%.0f samples of data were lost, since they came too fast",
                      sum_of(reports, "samples_lost"));
}

void remarks_print_pointers(const json_t *processes)
{
    json_auto_t *functions = must(json_object());
    for (size_t i = 0; i < json_array_size(processes); i++)
        json_object_update(functions, json_object_get(json_array_get(processes, i), "pointers"));
    AUTO(buffer_release) struct buffer list = {0};
    buffer_open(&list);
    size_t count = 0;
    const char *name;
    const json_t *is_exact;
    json_object_foreach (functions, name, is_exact)
        if (json_is_true(is_exact))
            fprintf(list.stream, "%s%s", count++ ? ", " : "", name);
    json_object_foreach (functions, name, is_exact)
        if (!json_is_true(is_exact) && count < POINTERS_IN_A_REMARK)
            fprintf(list.stream, "%s%s", count++ ? ", " : "", name);
    if (count)
        print_warning("calls through pointers are not seen, and the program has pointers to %.*s%s",
                      SPAN_ARGUMENTS(buffer_span(&list)),
                      count < json_object_size(functions) ? " and more" : "");
}

void remarks_print(const json_t *reports, const json_t *processes, bool has_ended)
{
    remark_on_recorders(reports, has_ended);
    remark_on_ranks(processes);
    if (count_endings(processes, "killed"))
        print_warning("%zu of the processes were killed, or did not call exit; the calls that they "
                      "were in are only counted",
                      count_endings(processes, "killed"));
    if (has_ended && count_endings(processes, "running"))
        print_warning("%zu of the processes still run; these are their figures so far",
                      count_endings(processes, "running"));
    if (sum_of(processes, "is_partial") > 0)
        print_warning("a process had more than %d call sites, %d threads or %d communicators, so "
                      "some of its calls are only counted; name fewer functions",
                      TIMING_SITES_MAX - 1, TIMING_THREADS_MAX - 1, TIMING_COMMUNICATORS_MAX - 1);
    if (any_text_of(processes, "counter_problem"))
        print_warning("a thread could not open its counters: %s. The processor may have fewer than "
                      "were named",
                      any_text_of(processes, "counter_problem"));
    if (sum_of(processes, "waited") > WAITED_SHARE_MIN * sum_of(processes, "seconds"))
        print_warning(
            "threads waited %.3g s in all for their events to be written, which is in these times",
            sum_of(processes, "waited"));
}
