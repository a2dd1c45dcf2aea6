#include "schema/libcensus/trace/writer/processes.h"

#include <string.h>
#include <sys/stat.h>

/* All recorders of a node use one clock, so that no message there arrives before it is sent. */
static uint32_t node_of(struct layout *layout, const json_t *report)
{
    const char *name = json_text_in(report, "host");
    for (uint32_t i = 0; i < layout->node_count; i++)
        if (strcmp(layout->nodes[i].name, name) == 0)
            return i;
    const json_t *clock = json_object_get(report, "clock");
    *APPEND(layout->nodes, layout->node_count) = (struct node){
        name, (uint64_t)json_number_in(clock, "ticks"),
        (uint64_t)json_number_in(clock, "nanoseconds"), json_real_in(clock, "per_tick")};
    return (uint32_t)layout->node_count - 1;
}

/* Returns how many there are, and adds their sizes. */
static uint32_t count_pieces(const char *directory, const struct process *process, uint32_t place,
                             uint64_t *bytes)
{
    const char *key = json_string_value(process_trace(process, "key"));
    for (uint32_t count = 0; key; count++) {
        AUTO_FREE char *path = format(EVENTS_FILE_FORMAT, directory, key, place, count);
        struct stat file;
        if (stat(path, &file) != 0)
            return count;
        *bytes += (uint64_t)file.st_size;
    }
    return 0;
}

static uint32_t thread_count(const struct process *process)
{
    return (uint32_t)json_array_size(process_trace(process, "has_lost_events"));
}

static struct process describe(struct layout *layout, const json_t *recorder, const json_t *report,
                               const char *directory)
{
    struct process process = {report, json_true_in(recorder, "is_stale"), node_of(layout, recorder),
                              json_number_in(report, "rank"),
                              .world_size = (uint32_t)json_number_in(report, "world_size")};
    const struct node *node = &layout->nodes[process.node];
    process.started = node_time(node, (uint64_t)json_number_in(report, "started"));
    process.ended = node_time(node, (uint64_t)json_number_in(report, "ended"));
    for (uint32_t place = thread_count(&process); place; place--)
        count_pieces(directory, &process, place, &process.bytes);
    return process;
}

/* Ranks go by their start. Of the rest the busiest is first, since a trace is named after that. */
static int compare_processes(const void *left, const void *right)
{
    const struct process *a = left;
    const struct process *b = right;
    if (!a->world_size != !b->world_size)
        return a->world_size ? -1 : 1;
    if (!a->world_size && a->bytes != b->bytes)
        return a->bytes > b->bytes ? -1 : 1;
    return (a->started > b->started) - (a->started < b->started);
}

/* A command may launch several times. A rank is of the first world of its size that lacks it. */
static void add_rank(struct layout *layout, struct process process)
{
    uint32_t start = 0;
    while (start < layout->rank_count &&
           (layout->processes[start].world_size != process.world_size ||
            layout->processes[start + process.rank].report))
        start += layout->processes[start].world_size;
    for (uint32_t rank = 0; start == layout->rank_count && rank < process.world_size; rank++)
        *APPEND(layout->processes, layout->process_count) =
            (struct process){.node = process.node,
                             .rank = rank,
                             .world_start = start,
                             .world_size = process.world_size};
    layout->rank_count = layout->process_count;
    process.world_start = start;
    layout->processes[start + process.rank] = process;
}

static void add_location(struct layout *layout, uint32_t number, uint32_t place,
                         const char *directory)
{
    uint32_t pieces = count_pieces(directory, &layout->processes[number], place, &layout->bytes);
    *APPEND(layout->locations, layout->location_count) =
        (struct location){number, place, pieces, 0};
}

void layout_make(struct layout *layout, const json_t *reports, const char *events_directory)
{
    *layout = (struct layout){.started = UINT64_MAX};
    AUTO_FREE struct process *all = NULL;
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(reports); i++) {
        const json_t *recorder = json_array_get(reports, i);
        size_t place;
        const json_t *report;
        json_array_foreach (json_object_get(recorder, "processes"), place, report)
            *APPEND(all, count) = describe(layout, recorder, report, events_directory);
    }
    if (count)
        qsort(all, count, sizeof *all, compare_processes);
    for (size_t i = 0; i < count; i++) {
        if (all[i].world_size)
            add_rank(layout, all[i]);
        else
            *APPEND(layout->processes, layout->process_count) = all[i];
        if (all[i].started < layout->started)
            layout->started = all[i].started;
    }
    for (uint32_t number = 0; number < layout->process_count; number++)
        add_location(layout, number, 1, events_directory);
    for (uint32_t number = 0; number < layout->process_count; number++)
        for (uint32_t place = 2; place <= thread_count(&layout->processes[number]); place++)
            add_location(layout, number, place, events_directory);
}
