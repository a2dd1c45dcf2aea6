#include "schema/libcensus/trace/reader/events.h"

#include <inttypes.h>
#include <math.h>
#include <pthread.h>
#include <sched.h>

#include "linkstamp/base/json.h"
#include "schema/libcensus/util/progress.h"

enum {
    WORKERS_MAX = 16,
    DEPTH_MAX = 1 << 20,
    EVENTS_AT_ONCE = 1000000,
};

struct function_time {
    uint64_t calls;
    double inclusive; /* ticks */
    double exclusive;
    uint32_t depth; /* of its recursion, whose time counts once */
};

struct metric_values {
    uint64_t samples;
    double sum;
    double least;
    double most;
    double last;  /* on the location being read */
    double total; /* of each location's last */
};

struct frame {
    uint32_t function;
    uint64_t entered_at;
    uint64_t in_callees;
};

struct work {
    const struct archive *archive;
    const struct timeline *timeline;
    pthread_mutex_t mutex; /* for all below */
    size_t next_location;
    struct progress progress;
    struct error *error;
    bool has_failed;
};

struct worker {
    struct work *work;
    const struct archive *archive;
    pthread_t thread;
    bool has_thread;
    struct function_time *functions; /* by their numbers, as are the metrics */
    struct metric_values *metrics;
    struct frame *stack;
    size_t depth;
    uint64_t latest;
    struct timeline_row row;
};

static void move_to(struct worker *worker, uint64_t time)
{
    worker->latest = time > worker->latest ? time : worker->latest;
    uint32_t innermost = worker->depth ? worker->stack[worker->depth - 1].function : 0;
    timeline_row_advance(&worker->row, innermost, worker->latest);
}

static OTF2_CallbackCode enter(struct worker *worker, uint32_t function, uint64_t time)
{
    if (!function || worker->depth == DEPTH_MAX)
        return OTF2_CALLBACK_INTERRUPT;
    move_to(worker, time);
    timeline_row_note(&worker->row, function);
    worker->stack[worker->depth++] = (struct frame){function, worker->latest, 0};
    worker->functions[function].calls++;
    worker->functions[function].depth++;
    return OTF2_CALLBACK_SUCCESS;
}

static uint32_t leave_innermost(struct worker *worker)
{
    const struct frame *frame = &worker->stack[--worker->depth];
    struct function_time *function = &worker->functions[frame->function];
    uint64_t ticks = worker->latest - frame->entered_at;
    function->exclusive += (double)(ticks - frame->in_callees);
    if (--function->depth == 0)
        function->inclusive += (double)ticks;
    if (worker->depth)
        worker->stack[worker->depth - 1].in_callees += ticks;
    return frame->function;
}

/* What it has called ends with it, as after a longjmp. One that was never entered has no time. */
static OTF2_CallbackCode leave(struct worker *worker, uint32_t function, uint64_t time)
{
    move_to(worker, time);
    if (worker->functions[function].depth)
        while (leave_innermost(worker) != function)
            continue;
    return OTF2_CALLBACK_SUCCESS;
}

static void add_value(struct metric_values *values, double least, double most)
{
    values->least = values->samples && values->least < least ? values->least : least;
    values->most = values->samples && values->most > most ? values->most : most;
}

// NOLINTBEGIN(misc-unused-parameters): the library sets the callbacks' types
#pragma GCC diagnostic ignored "-Wunused-parameter"
#define EVENT                                                                         \
    OTF2_LocationRef location, OTF2_TimeStamp time, uint64_t position, void *context, \
        OTF2_AttributeList *attributes

static OTF2_CallbackCode on_enter(EVENT, OTF2_RegionRef region)
{
    struct worker *worker = context;
    return enter(worker, by_reference(&worker->archive->function_of_region, region), time);
}

static OTF2_CallbackCode on_leave(EVENT, OTF2_RegionRef region)
{
    struct worker *worker = context;
    return leave(worker, by_reference(&worker->archive->function_of_region, region), time);
}

static OTF2_CallbackCode on_context_enter(EVENT, OTF2_CallingContextRef self, uint32_t unwound)
{
    struct worker *worker = context;
    return enter(worker, by_reference(&worker->archive->function_of_context, self), time);
}

static OTF2_CallbackCode on_context_leave(EVENT, OTF2_CallingContextRef self)
{
    struct worker *worker = context;
    return leave(worker, by_reference(&worker->archive->function_of_context, self), time);
}

static OTF2_CallbackCode on_metric(EVENT, OTF2_MetricRef reference, uint8_t count,
                                   const OTF2_Type *types, const OTF2_MetricValue *given)
{
    struct worker *worker = context;
    uint32_t number = by_reference(&worker->archive->class_of, reference);
    const struct metric_class *class = number ? &worker->archive->classes[number - 1] : NULL;
    for (size_t i = 0; class && i < count && i < class->count; i++) {
        struct metric_values *values = &worker->metrics[class->members[i]];
        double value = (double)given[i].unsigned_int;
        if (types[i] == OTF2_TYPE_DOUBLE)
            value = given[i].floating_point;
        else if (types[i] == OTF2_TYPE_INT64)
            value = (double)given[i].signed_int;
        if (!isfinite(value))
            continue;
        add_value(values, value, value);
        values->samples++;
        values->sum += value;
        values->last = value;
    }
    return OTF2_CALLBACK_SUCCESS;
}

static OTF2_CallbackCode on_program(EVENT, OTF2_StringRef name, uint32_t count,
                                    const OTF2_StringRef *arguments)
{
    *(OTF2_StringRef *)context = name;
    return OTF2_CALLBACK_SUCCESS;
}

// NOLINTEND(misc-unused-parameters)

static bool open_files(OTF2_Reader *reader)
{
    OTF2_Reader_OpenDefFiles(reader); /* which a trace need not have */
    return OTF2_Reader_OpenEvtFiles(reader) == OTF2_SUCCESS;
}

/* Its own definitions map its numbers to the global ones, and correct its clock. */
static OTF2_EvtReader *open_location(OTF2_Reader *reader, OTF2_LocationRef location,
                                     const OTF2_EvtReaderCallbacks *callbacks, void *context)
{
    OTF2_EvtReader *events = OTF2_Reader_GetEvtReader(reader, location);
    OTF2_DefReader *own = events ? OTF2_Reader_GetDefReader(reader, location) : NULL;
    uint64_t count;
    if (own && OTF2_Reader_ReadAllLocalDefinitions(reader, own, &count) != OTF2_SUCCESS)
        return NULL;
    if (own)
        OTF2_Reader_CloseDefReader(reader, own);
    else if (events)
        archive_take_complaint();
    if (events)
        OTF2_Reader_RegisterEvtCallbacks(reader, events, callbacks, context);
    return events;
}

const char *events_program(const struct archive *archive)
{
    if (!archive->location_count || !archive->locations[0].events)
        return "";
    OTF2_LocationRef first = archive->locations[0].reference;
    OTF2_StringRef name = OTF2_UNDEFINED_STRING;
    OTF2_EvtReaderCallbacks *callbacks = must(OTF2_EvtReaderCallbacks_New());
    OTF2_EvtReaderCallbacks_SetProgramBeginCallback(callbacks, on_program);
    OTF2_Reader_SelectLocation(archive->reader, first);
    OTF2_EvtReader *events = open_files(archive->reader)
                                 ? open_location(archive->reader, first, callbacks, &name)
                                 : NULL;
    uint64_t count;
    if (events)
        OTF2_Reader_ReadLocalEvents(archive->reader, events, 1, &count);
    OTF2_EvtReaderCallbacks_Delete(callbacks);
    return archive_string(archive, name);
}

/* NULL, or what is wrong. */
static const char *read_location(struct worker *worker, OTF2_Reader *reader,
                                 const OTF2_EvtReaderCallbacks *callbacks,
                                 const struct location *location)
{
    OTF2_EvtReader *events = open_location(reader, location->reference, callbacks, worker);
    if (!events) {
        const char *complaint = archive_take_complaint();
        return location->events ? complaint : NULL;
    }
    uint64_t total = 0;
    for (uint64_t count = EVENTS_AT_ONCE; count == EVENTS_AT_ONCE; total += count) {
        OTF2_ErrorCode code = OTF2_Reader_ReadLocalEvents(reader, events, EVENTS_AT_ONCE, &count);
        if (code == OTF2_ERROR_INTERRUPTED_BY_CALLBACK)
            return "they enter a region that is not defined, or nest over a million deep";
        if (code != OTF2_SUCCESS)
            return archive_take_complaint();
        pthread_mutex_lock(&worker->work->mutex);
        if (count == EVENTS_AT_ONCE)
            progress_step(&worker->work->progress);
        pthread_mutex_unlock(&worker->work->mutex);
    }
    OTF2_Reader_CloseEvtReader(reader, events);
    while (worker->depth)
        leave_innermost(worker);
    worker->latest = 0;
    for (size_t i = 1; i <= worker->archive->metric_count; i++) {
        worker->metrics[i].total += worker->metrics[i].last;
        worker->metrics[i].last = 0;
    }
    return total < location->events ? "they are fewer than its definition says" : NULL;
}

static const struct location *take_location(struct work *work, const struct location *last,
                                            const char *mistake)
{
    pthread_mutex_lock(&work->mutex);
    if (mistake && !work->has_failed)
        error_set(work->error, false, "the events of location %" PRIu64 " of %s are damaged: %s",
                  last->reference, work->archive->anchor, mistake);
    work->has_failed |= mistake != NULL;
    bool has_next = !work->has_failed && work->next_location < work->archive->location_count;
    const struct location *next =
        has_next ? &work->archive->locations[work->next_location++] : NULL;
    pthread_mutex_unlock(&work->mutex);
    return next;
}

/* With a reader of its own, it needs no lock in the library. */
static void *run_worker(void *context)
{
    struct worker *worker = context;
    const struct archive *archive = worker->archive;
    OTF2_EvtReaderCallbacks *callbacks = must(OTF2_EvtReaderCallbacks_New());
    OTF2_EvtReaderCallbacks_SetEnterCallback(callbacks, on_enter);
    OTF2_EvtReaderCallbacks_SetLeaveCallback(callbacks, on_leave);
    OTF2_EvtReaderCallbacks_SetCallingContextEnterCallback(callbacks, on_context_enter);
    OTF2_EvtReaderCallbacks_SetCallingContextLeaveCallback(callbacks, on_context_leave);
    OTF2_EvtReaderCallbacks_SetMetricCallback(callbacks, on_metric);
    struct error ignored;
    OTF2_Reader *reader = archive_open(archive->anchor, &ignored);
    for (size_t i = 0; reader && i < archive->location_count; i++)
        OTF2_Reader_SelectLocation(reader, archive->locations[i].reference);
    bool is_open = reader && open_files(reader);
    const char *mistake = NULL;
    for (const struct location *location = NULL;
         (location = take_location(worker->work, location, mistake));) {
        worker->row =
            timeline_row_begin(worker->work->timeline, (size_t)(location - archive->locations));
        mistake =
            is_open ? read_location(worker, reader, callbacks, location) : "they cannot be opened";
        timeline_row_end(&worker->row);
    }
    OTF2_EvtReaderCallbacks_Delete(callbacks);
    return NULL;
}

static void add_worker(struct worker *sum, const struct worker *other)
{
    for (size_t i = 1; i <= sum->archive->functions.count; i++) {
        sum->functions[i].calls += other->functions[i].calls;
        sum->functions[i].inclusive += other->functions[i].inclusive;
        sum->functions[i].exclusive += other->functions[i].exclusive;
    }
    for (size_t i = 1; i <= sum->archive->metric_count; i++) {
        const struct metric_values *more = &other->metrics[i];
        if (more->samples)
            add_value(&sum->metrics[i], more->least, more->most);
        sum->metrics[i].samples += more->samples;
        sum->metrics[i].sum += more->sum;
        sum->metrics[i].total += more->total;
    }
}

static void describe(const struct worker *sum, json_t *trace)
{
    const struct archive *archive = sum->archive;
    double ticks = (double)archive->ticks_per_second;
    json_t *functions = must(json_array());
    for (size_t i = 1; i <= archive->functions.count; i++) {
        const struct function_time *time = &sum->functions[i];
        if (time->calls)
            json_array_append_new(functions,
                                  json_pack("{s:o, s:I, s:f, s:f}", "function",
                                            json_bytes(span_of(archive->functions.items[i - 1])),
                                            "calls", (json_int_t)time->calls, "inclusive_seconds",
                                            time->inclusive / ticks, "exclusive_seconds",
                                            time->exclusive / ticks));
    }
    json_t *metrics = must(json_array());
    for (size_t i = 1; i <= archive->metric_count; i++) {
        const struct metric *metric = &archive->metrics[i - 1];
        const struct metric_values *values = &sum->metrics[i];
        if (values->samples)
            json_array_append_new(
                metrics,
                json_pack("{s:o, s:o, s:I, s:o?, s:o?, s:o?, s:o?}", "metric",
                          json_bytes(span_of(metric->name)), "unit",
                          json_bytes(span_of(metric->unit)), "samples", (json_int_t)values->samples,
                          "least_value", json_real(metric->scale * values->least), "most_value",
                          json_real(metric->scale * values->most), "mean_value",
                          json_real(metric->scale * values->sum / (double)values->samples), "total",
                          metric->is_accumulated ? json_real(metric->scale * values->total)
                                                 : NULL));
    }
    json_object_set_new(trace, "functions", functions);
    json_object_set_new(trace, "metrics", metrics);
}

static size_t count_workers(const struct archive *archive)
{
    cpu_set_t allowed;
    size_t count = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
    count = count < archive->location_count ? count : archive->location_count;
    if (count == 0)
        return 1;
    return count < WORKERS_MAX ? count : WORKERS_MAX;
}

static struct worker new_worker(struct work *work, const struct archive *archive)
{
    return (struct worker){
        .work = work,
        .archive = archive,
        .functions = must(calloc(archive->functions.count + 1, sizeof(struct function_time))),
        .metrics = must(calloc(archive->metric_count + 1, sizeof(struct metric_values))),
        .stack = must(calloc(DEPTH_MAX, sizeof(struct frame))),
    };
}

bool events_summarize(const struct archive *archive, const struct timeline *timeline, json_t *trace,
                      struct error *error)
{
    struct work work = {archive, timeline, PTHREAD_MUTEX_INITIALIZER,
                        .progress.unit = "million events", .error = error};
    for (size_t i = 0; i < archive->location_count; i++)
        work.progress.total += archive->locations[i].events / EVENTS_AT_ONCE;
    struct worker workers[WORKERS_MAX];
    workers[0] = new_worker(&work, archive); /* which is this thread */
    size_t count = count_workers(archive);
    for (size_t i = 1; i < count; i++) {
        workers[i] = new_worker(&work, archive);
        workers[i].has_thread =
            pthread_create(&workers[i].thread, NULL, run_worker, &workers[i]) == 0;
    }
    run_worker(&workers[0]);
    for (size_t i = 1; i < count; i++) {
        if (workers[i].has_thread)
            pthread_join(workers[i].thread, NULL);
        add_worker(&workers[0], &workers[i]);
    }
    progress_clear(&work.progress);
    describe(&workers[0], trace);
    for (size_t i = 0; i < count; i++) {
        free(workers[i].functions);
        free(workers[i].metrics);
        free(workers[i].stack);
    }
    return !work.has_failed;
}
