#include "schema/libcensus/inspect/recorder/process_report.h"

#include <string.h>

#include "audit/base/atomic.h"
#include "audit/base/sys.h"
#include "audit/base/ticks.h"
#include "linkstamp/base/json.h"
#include "schema/libcensus/inspect/recorder/code_places.h"
#include "schema/libcensus/inspect/recorder/pointers.h"
#include "schema/libcensus/inspect/recorder/recorder.h"

enum {
    PROGRAM_OBJECT = 1
};

static json_t *name_as_json(struct timing_segment *segment, uint32_t name)
{
    AUTO_FREE char *text = name ? name_text(segment, name) : NULL;
    return json_bytes(span_of(text));
}

static void add_sums(struct timing_sums *all, const struct timing_sums *more)
{
    all->calls += more->calls;
    all->timed.calls += more->timed.calls;
    all->timed.total += more->timed.total;
    all->timed.own += more->timed.own;
    all->least = more->least < all->least ? more->least : all->least;
    all->most = more->most > all->most ? more->most : all->most;
    all->unended += more->unended;
    all->readings += more->readings;
    for (size_t i = 0; i < TIMING_COUNTERS_MAX; i++)
        all->counters[i] += more->counters[i];
}

static struct timing_sums sums_of_site(struct timing_segment *segment, uint32_t site)
{
    struct timing_sums all = {.least = UINT64_MAX};
    for (uint32_t place = timing_last(&segment->thread_count, TIMING_THREADS_MAX); place; place--) {
        const struct timing_sums *sums = timing_sums_at(segment, &segment->threads[place], site);
        if (sums && LOAD(sums->epoch) == recorder.epoch)
            add_sums(&all, sums);
    }
    return all;
}

static json_t *new_row(struct timing_segment *segment, uint32_t number, uint64_t calls)
{
    const struct timing_name *name = &segment->names[number % TIMING_NAMES_MAX];
    return must(json_pack(
        "{s:o, s:o, s:i, s:i, s:b, s:I}", "function", name_as_json(segment, number), "library",
        json_bytes(object_path(segment, name->object)), "kind", name->kind, "mode", name->mode,
        "cannot_be_timed", name->cannot_be_timed, "calls", (json_int_t)calls));
}

static void add_times(json_t *row, const struct timing_sums *sums, double tick, size_t counters)
{
    json_t *values = must(json_array());
    for (size_t i = 0; i < counters; i++)
        json_array_append_new(values, json_integer((json_int_t)sums->counters[i]));
    json_object_update_new(
        row, json_pack("{s:I, s:f, s:f, s:f, s:f, s:I, s:o}", "timed",
                       (json_int_t)sums->timed.calls, "seconds", tick * (double)sums->timed.total,
                       "own", tick * (double)sums->timed.own, "least", tick * (double)sums->least,
                       "most", tick * (double)sums->most, "readings", (json_int_t)sums->readings,
                       "counters", values));
}

/* `place` stands for the file and line where the code has none. */
static void add_place(json_t *object, const struct frame *frame)
{
    json_object_update_new(
        object, json_pack("{s:o, s:I, s:o}", "file", json_bytes(span_of(frame->file)), "line",
                          (json_int_t)frame->line, "place",
                          json_bytes(span_of(*frame->function ? frame->function : frame->text))));
}

static json_t *list_rows(struct timing_segment *segment, double tick)
{
    json_t *rows = must(json_array());
    for (uint32_t number = timing_last(&segment->site_count, TIMING_SITES_MAX); number; number--) {
        const struct timing_site *site = &segment->sites[number];
        struct timing_sums sums = sums_of_site(segment, number);
        if (!sums.calls)
            continue;
        json_t *row = new_row(segment, site->name, sums.calls);
        json_object_set_new(row, "caller", name_as_json(segment, site->caller));
        if (sums.unended)
            json_object_set_new(row, "unended", json_integer((json_int_t)sums.unended));
        if (site->address)
            add_place(row, code_place_of_site(segment, number).inner);
        if (sums.timed.calls)
            add_times(row, &sums, tick,
                      json_array_size(json_object_get(recorder.plan, "counters")));
        json_array_append_new(rows, row);
    }
    for (uint32_t name = timing_last(&segment->name_count, TIMING_NAMES_MAX); name; name--)
        if (segment->names[name].unplaced_calls)
            json_array_append_new(rows,
                                  new_row(segment, name, segment->names[name].unplaced_calls));
    return rows;
}

static void list_name(json_t *names, struct timing_segment *segment, uint32_t number)
{
    AUTO_FREE char *key = format("%u", number);
    if (json_object_get(names, key))
        return;
    const struct timing_name *name = &segment->names[number % TIMING_NAMES_MAX];
    json_t *entry =
        must(json_pack("{s:o, s:i}", "name", name_as_json(segment, number), "kind", name->kind));
    if (name->kind == NAME_ROUTINE)
        add_place(entry, code_place_at(segment, name->object, name->address).outer);
    json_object_set_new(names, key, entry);
}

static json_t *list_communicators(struct timing_segment *segment)
{
    json_t *all = must(json_array());
    uint32_t last = timing_last(&segment->communicator_count, TIMING_COMMUNICATORS_MAX);
    for (uint32_t number = 1; number <= last; number++) {
        const struct timing_communicator *communicator = &segment->communicators[number];
        size_t size = LOAD(communicator->size);
        const int32_t *members =
            timing_arena(segment, communicator->members, size * sizeof(int32_t));
        /* As runs of neighbours: the first and the count of each. */
        json_t *runs = must(json_array());
        for (size_t first = 0, end = 1; members && first < size; first = end++) {
            while (end < size && members[end] == members[end - 1] + 1)
                end++;
            json_array_append_new(runs, json_pack("[i, i]", members[first], (int)(end - first)));
        }
        json_array_append_new(all, runs);
    }
    return all;
}

/* What the numbers in its events mean. */
static json_t *describe_trace(struct recording *recording)
{
    struct timing_segment *segment = recording->segment;
    json_t *names = must(json_object());
    json_t *traps = must(json_object());
    for (uint32_t site = timing_last(&segment->site_count, TIMING_SITES_MAX); site; site--) {
        if (segment->sites[site].name) {
            list_name(names, segment, segment->sites[site].name);
        } else if (LOAD(segment->sites[site].is_ready)) {
            AUTO_FREE char *key = format("%u", site);
            json_object_set_new(traps, key, json_object());
            add_place(json_object_get(traps, key), code_place_of_site(segment, site).inner);
        }
    }
    for (uint32_t name = timing_last(&segment->name_count, TIMING_NAMES_MAX); name; name--)
        if (segment->names[name].kind == NAME_FILE)
            list_name(names, segment, name);
    json_t *lost = must(json_array());
    for (uint32_t place = 1; place <= timing_last(&segment->thread_count, TIMING_THREADS_MAX);
         place++)
        json_array_append_new(lost, json_boolean(segment->threads[place].has_lost_events));
    return must(json_pack("{s:s, s:o, s:o, s:o, s:o, s:s?}", "key", recording->key, "names", names,
                          "traps", traps, "communicators", list_communicators(segment),
                          "has_lost_events", lost, "problem", LOAD(recording->files.problem)));
}

static void add_troubles(json_t *report, const struct timing_segment *segment, double tick)
{
    uint64_t waited = 0;
    for (uint32_t place = timing_last(&segment->thread_count, TIMING_THREADS_MAX); place; place--) {
        const struct timing_thread *thread = &segment->threads[place];
        waited += thread->waited;
        if (thread->counter_error)
            json_object_set_new(report, "counter_problem",
                                json_string(strerror(thread->counter_error)));
    }
    json_object_set_new(report, "waited", json_real(tick * (double)waited));
    json_object_set_new(report, "is_partial", json_boolean(segment->is_partial));
}

static const char *ending_of(const struct timing_segment *segment, bool is_gone)
{
    if (LOAD(segment->ending) != ENDING_UNKNOWN)
        return "ended";
    return is_gone ? "killed" : "running";
}

json_t *process_report(struct recording *recording, bool is_gone)
{
    struct timing_segment *segment = recording->segment;
    uint64_t started = LOAD(segment->started);
    if (is_gone && !started)
        json_array_append_new(recorder.unstarted,
                              json_pack("{s:i, s:o}", "pid", recording->pid, "program",
                                        json_bytes(object_path(segment, PROGRAM_OBJECT))));
    if (!started)
        return NULL;
    struct clock_pair now = clock_pair_now(CLOCK_MONOTONIC);
    double tick = clock_nanoseconds_per_tick(recorder.started, now) / NANOSECONDS_PER_SECOND;
    uint64_t ended = is_gone ? LOAD(recording->last_seen) : now.ticks;
    if (LOAD(segment->ending) != ENDING_UNKNOWN)
        ended = segment->ended;
    uint64_t since = started > recorder.reset_at ? started : recorder.reset_at;
    json_auto_t *report = must(
        json_pack("{s:i, s:o, s:I, s:I, s:I, s:I, s:f, s:s, s:o, s:o}", "pid", recording->pid,
                  "program", json_bytes(object_path(segment, PROGRAM_OBJECT)), "rank",
                  (json_int_t)(segment->world_size ? segment->rank : recording->rank), "world_size",
                  (json_int_t)segment->world_size, "started", (json_int_t)started, "ended",
                  (json_int_t)ended, "seconds", tick * (double)ticks_between(since, ended),
                  "ending", ending_of(segment, is_gone), "rows", list_rows(segment, tick), "data",
                  data_objects_list(&recording->data, segment)));
    pointers_report(segment, report);
    add_troubles(report, segment, tick);
    if (segment->has_trace)
        json_object_set_new(report, "trace", describe_trace(recording));
    return TAKE(report);
}
