#include "schema/libcensus/rows/runs.h"

#include <math.h>
#include <string.h>

#include "audit/base/sys.h"
#include "linkstamp/base/path.h"
#include "linkstamp/base/text.h"
#include "schema/libcensus/rows/details.h"
#include "schema/libcensus/rows/exits.h"
#include "schema/libcensus/rows/samples.h"
#include "schema/libcensus/rows/shared_rows.h"

enum {
    DLOPEN_SLACK = 256, /* repeats that a run's set may gather before it is compacted */
};

struct run_key {
    uint64_t claimed; /* by the process, from its host, job, program and start-up libraries */
    uint32_t uid;
    uint32_t day;
};

struct run {
    struct digest id;
    uid_t uid;
    uint64_t any_time;
    char *constant_columns; /* from the first start record; NULL if the batch has none */
    uint64_t first_start;
    uint64_t last_start;
    uint64_t processes;
    uint64_t launches;
    bool is_partial;
    double seconds; /* both NAN while unknown */
    double core_hours;
    struct file_set dlopened;
    size_t dlopened_distinct;
    struct exits exits;
};

static struct run_key key_of(uid_t uid, const struct event *event)
{
    return (struct run_key){event->run_key, event->imported ? 0 : uid,
                            (uint32_t)(event->time / NANOSECONDS_PER_DAY)};
}

struct digest runs_id(const struct site *site, uid_t uid, const struct event *event)
{
    struct run_key key = key_of(uid, event);
    if (event->imported)
        return event->imported->id;
    return DIGEST(SPAN("run"), span_of(site->cluster), BYTES_OF(key));
}

static enum known_by known_by(const struct event *event)
{
    return event->imported ? KNOWN_BY_NAME : KNOWN_BY_IDS;
}

static void add_objects(struct batch *batch, struct file_set *set, const struct event *event)
{
    struct file_identity file;
    struct field field;
    for (struct span rest = event->fields; field_next(&rest, &field);) {
        bool is_import = field.tag == FIELD_IMPORT && event->kind == RECORD_DLOPEN;
        if (!(field.tag == FIELD_OBJECT || is_import) || !field_file(field.value, &file))
            continue;
        struct file_use use = event_use(event, &file, is_import ? KNOWN_BY_NAME : known_by(event));
        file_set_add(batch, set, &use, is_import ? SPAN("import") : NO_SPAN);
    }
}

static struct digest stage_script(struct batch *batch, const char *path, const struct event *event)
{
    if (!path)
        return (struct digest){{0}};
    struct file_use use =
        event_use(event, &(struct file_identity){.path = span_of(path)}, KNOWN_AS_SCRIPT);
    return stage_file(batch, &use).id;
}

static char *constant_columns(struct batch *batch, uid_t uid, const struct event *event)
{
    AUTO(file_set_release) struct file_set libraries = {NULL, 0};
    add_objects(batch, &libraries, event);
    file_set_add_symlinks(batch, &libraries, event);
    struct file_use program = event_use(event, &event->executable, known_by(event));
    AUTO_FREE char *script_path =
        event->script.size ? path_normalize(event->script, NO_SPAN) : NULL;
    AUTO_FREE char *command = event_command(event);

    AUTO(buffer_release) struct buffer columns = {0};
    struct row row = {buffer_open(&columns), false};
    row_id(&row, stage_file(batch, &program).id);
    row_id(&row, stage_set(batch, &libraries));
    row_id(&row, stage_environment(batch, event));
    row_boolean(&row, event->job.in_container);
    batch_write_origin(batch, &row, uid, event);
#define WRITE_FIELD(name, ...) row_bytes(&row, event->job.name);
    JOB_FIELDS(WRITE_FIELD)
    row_bytes(&row, span_of(script_path));
    row_text(&row, command);
    row_id(&row, stage_script(batch, script_path, event));
    row_bytes(&row, event->job.image);
    return must(strdup(buffer_span(&columns).data)); /* the stream's own memory is far larger */
}

static void add_to(double *sum, double more)
{
    *sum = isnan(*sum) ? more : *sum + more;
}

static void add_watched(struct run *run, struct span fields)
{
    struct span elapsed = field_find(fields, FIELD_ELAPSED);
    struct span core_time = field_find(fields, FIELD_CORE_TIME);
    if (elapsed.size)
        add_to(&run->seconds, (double)field_number(elapsed) / NANOSECONDS_PER_SECOND);
    if (core_time.size)
        add_to(&run->core_hours,
               (double)field_number(core_time) / NANOSECONDS_PER_SECOND / SECONDS_PER_HOUR);
    exits_add_watched(&run->exits, fields);
}

static void add_start(struct batch *batch, struct run *run, uid_t uid, const struct event *event)
{
    if (!run->constant_columns) {
        run->constant_columns = constant_columns(batch, uid, event);
        run->first_start = event->time;
        batch->run_bytes += strlen(run->constant_columns);
    }
    run->first_start = event->time < run->first_start ? event->time : run->first_start;
    run->last_start = event->time > run->last_start ? event->time : run->last_start;
    run->processes += event->processes;
    run->launches += event->imported ? event->imported->launches : job_is_launch(&event->job);
    run->is_partial |= (event->flags & RECORD_LIBRARIES_PARTIAL) != 0;
    batch->tally.processes += event->processes;
    if (event->imported && event->imported->is_timed) {
        add_to(&run->seconds, event->imported->seconds);
        add_to(&run->core_hours, event->imported->core_hours);
    }
}

static void add_dlopen(struct batch *batch, struct run *run, const struct event *event)
{
    batch->run_bytes -= run->dlopened.count * sizeof(struct set_member);
    add_objects(batch, &run->dlopened, event);
    if (run->dlopened.count > 2 * run->dlopened_distinct + DLOPEN_SLACK) {
        file_set_compact(&run->dlopened);
        run->dlopened_distinct = run->dlopened.count;
    }
    batch->run_bytes += run->dlopened.count * sizeof(struct set_member);
}

static void note_month(struct strings *months, uint64_t time)
{
    AUTO_FREE char *text = text_time(time);
    AUTO_FREE char *first_day = format("%.*s-01", (int)SPAN("YYYY-MM").size, text);
    if (!strings_contain(months, first_day))
        strings_add(months, span_of(first_day));
}

void runs_add(struct batch *batch, uid_t uid, const struct event *event)
{
    struct run_key key = key_of(uid, event);
    bool is_new;
    struct run *run = map_get(&batch->runs, BYTES_OF(key), sizeof *run, &is_new);
    if (is_new) {
        run->id = runs_id(batch->site, uid, event);
        run->uid = uid;
        run->any_time = event->time;
        run->seconds = run->core_hours = NAN;
        note_month(&batch->months, event->time);
    }
    if (event->kind == RECORD_DLOPEN)
        add_dlopen(batch, run, event);
    else if (event->kind == RECORD_WATCHED)
        add_watched(run, event->fields);
    else if (event->kind == RECORD_DETAIL)
        details_add(batch, run->id, event);
    else if (event->kind == RECORD_EXIT)
        exits_add_exit(&run->exits, event->fields);
    else if (event->kind == RECORD_SAMPLES)
        samples_add(batch, run->id, event);
    else if (event->kind == RECORD_CRASH)
        exits_add_crash(&run->exits, event->fields);
    else
        add_start(batch, run, uid, event);
}

static void write_key(struct row *row, const struct run *run)
{
    row_id(row, run->id);
    row_date(row, run->any_time);
}

static void stage_starts(struct batch *batch, const struct run *run)
{
    struct row row = batch_row(batch, STAGE_RUN);
    fputs(run->constant_columns, row.stream);
    row.has_column = true;
    write_key(&row, run);
    row_time(&row, run->first_start);
    row_time(&row, run->last_start);
    row_number(&row, run->processes);
    row_number(&row, run->launches);
    row_boolean(&row, run->is_partial);
    row_end(&row);
}

void runs_stage(struct batch *batch)
{
    details_stage(batch);
    samples_stage(batch);
    for (size_t i = 0; i < batch->runs.count; i++) {
        struct run *run = batch->runs.values[i];
        if (run->constant_columns)
            stage_starts(batch, run);
        if (exits_has_any(&run->exits)) {
            struct row row = batch_row(batch, STAGE_RUN_EXIT);
            write_key(&row, run);
            exits_write(&row, &run->exits);
            row_end(&row);
        }
        /* Without a start, this row says whose the others are. */
        if (!isnan(run->seconds) || !isnan(run->core_hours) || !run->constant_columns) {
            struct row row = batch_row(batch, STAGE_RUN_TIME);
            write_key(&row, run);
            row_real(&row, run->seconds);
            row_real(&row, run->core_hours);
            row_number(&row, run->uid);
            row_end(&row);
        }
        if (run->dlopened.count) {
            struct row row = batch_row(batch, STAGE_RUN_DLOPEN);
            write_key(&row, run);
            row_id(&row, stage_set(batch, &run->dlopened));
            row_end(&row);
        }
    }
}

void runs_release(struct map *runs)
{
    for (size_t i = 0; i < runs->count; i++) {
        struct run *run = runs->values[i];
        free(run->constant_columns);
        file_set_release(&run->dlopened);
        exits_release(&run->exits);
    }
    map_release(runs);
}
