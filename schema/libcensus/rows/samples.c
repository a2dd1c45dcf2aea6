#include "schema/libcensus/rows/samples.h"

#include <string.h>

#include "audit/base/sys.h"
#include "audit/record/samples.h"
#include "schema/libcensus/rows/files.h"

/* As census_private.run_profile has it. A run takes the highest of its processes. */
enum gpu_use {
    GPU_NO_CUDA,
    GPU_UNKNOWN,
    GPU_NOT_USED,
    GPU_USED,
};

struct profiled_run {
    struct digest id;
    uint64_t time;
    double observed_seconds;
    double cpu_seconds;
    double threaded_seconds;
    uint64_t samples;
    bool has_mpi;
    enum gpu_use gpu;
    struct strings architectures;
};

struct place {
    struct digest run;
    uint64_t time;
    struct digest file;
    char *name;
    uint64_t samples;
    double seconds;
    double width_seconds[WIDTH_COUNT];
    bool is_unsplit;
};

static double seconds_in(struct span fields, enum field_tag tag)
{
    return (double)field_number(field_find(fields, tag)) / NANOSECONDS_PER_SECOND;
}

/* All zeros for samples that are in no file. */
static struct digest file_of(struct batch *batch, const struct event *event, struct span fields)
{
    struct span archive = field_find(fields, FIELD_ARCHIVE);
    struct file_identity file;
    if (!field_file(archive.size ? archive : field_find(fields, FIELD_OBJECT), &file))
        return (struct digest){{0}};
    struct file_use use = event_use(event, &file, archive.size ? KNOWN_BY_LINK : KNOWN_BY_IDS);
    return stage_file(batch, &use).id;
}

/* Returns how many samples it has. */
static uint64_t add_place(struct batch *batch, struct digest run, const struct event *event,
                          struct span fields)
{
    struct digest file = file_of(batch, event, fields);
    struct span name = field_find(fields, FIELD_NAME);
    AUTO_FREE char *text = span_to_string(name);
    struct digest key = DIGEST(BYTES_OF(run), BYTES_OF(file), span_of(text));
    bool is_new;
    struct place *place = map_get(&batch->samples.places, BYTES_OF(key), sizeof *place, &is_new);
    if (is_new)
        *place = (struct place){.run = run, .time = event->time, .file = file, .name = TAKE(text)};
    double period = seconds_in(event->fields, FIELD_PERIOD);
    uint64_t count = (uint32_t)field_number(field_find(fields, FIELD_COUNT));
    place->samples += count;
    place->seconds += (double)count * period;
    place->is_unsplit |= field_number(field_find(fields, FIELD_FLAGS)) & SAMPLES_ARE_UNSPLIT;
    struct span widths = field_find(fields, FIELD_WIDTHS);
    for (size_t i = 0; i < WIDTH_COUNT; i++, widths = span_skip(widths, sizeof(uint32_t)))
        place->width_seconds[i] +=
            (double)field_number(span_head(widths, sizeof(uint32_t))) * period;
    return count;
}

static enum gpu_use gpu_use_of(unsigned flags)
{
    if (flags & PROCESS_USED_GPU)
        return GPU_USED;
    if (!(flags & PROCESS_HAS_CUDA))
        return GPU_NO_CUDA;
    return flags & PROCESS_WAS_LOOKED_FOR ? GPU_NOT_USED : GPU_UNKNOWN;
}

void samples_add(struct batch *batch, struct digest id, const struct event *event)
{
    bool is_new;
    struct profiled_run *run = map_get(&batch->samples.runs, BYTES_OF(id), sizeof *run, &is_new);
    run->id = id;
    run->time = event->time;
    uint64_t samples = 0;
    struct span rest = event->fields;
    for (struct field field; field_next(&rest, &field);) {
        AUTO_FREE char *architecture = field.tag == FIELD_CUDA ? span_to_string(field.value) : NULL;
        if (field.tag == FIELD_SAMPLES)
            samples += add_place(batch, id, event, field.value);
        else if (architecture && run->architectures.count < CUDA_ARCHITECTURES_MAX &&
                 !strings_contain(&run->architectures, architecture))
            strings_add(&run->architectures, span_of(architecture));
    }
    double seconds = (double)samples * seconds_in(event->fields, FIELD_PERIOD);
    run->observed_seconds += seconds_in(event->fields, FIELD_ELAPSED);
    run->samples += samples;
    run->cpu_seconds += seconds;
    if (event->flags & PROCESS_RAN_THREADS)
        run->threaded_seconds += seconds;
    run->has_mpi |= event->flags & PROCESS_HAS_MPI;
    if (gpu_use_of(event->flags) > run->gpu)
        run->gpu = gpu_use_of(event->flags);
}

static void stage_run(struct batch *batch, const struct profiled_run *run)
{
    struct row row = batch_row(batch, STAGE_RUN_PROFILE);
    row_id(&row, run->id);
    row_date(&row, run->time);
    row_number(&row, run->samples);
    row_real(&row, run->cpu_seconds);
    row_real(&row, run->threaded_seconds);
    row_real(&row, run->observed_seconds);
    row_boolean(&row, run->has_mpi);
    row_number(&row, run->gpu);
    if (run->architectures.count)
        row_array(&row, &run->architectures);
    else
        row_null(&row);
    row_end(&row);
}

static void stage_place(struct batch *batch, const struct place *place)
{
    struct row row = batch_row(batch, STAGE_RUN_SAMPLE);
    row_id(&row, place->run);
    row_date(&row, place->time);
    row_id(&row, place->file);
    row_bytes(&row, span_of(place->name));
    row_number(&row, place->samples);
    row_real(&row, place->seconds);
    row_boolean(&row, place->is_unsplit);
    for (size_t i = 0; i < WIDTH_COUNT; i++)
        row_real(&row, place->width_seconds[i]);
    row_end(&row);
}

void samples_stage(struct batch *batch)
{
    for (size_t i = 0; i < batch->samples.runs.count; i++)
        stage_run(batch, batch->samples.runs.values[i]);
    for (size_t i = 0; i < batch->samples.places.count; i++)
        stage_place(batch, batch->samples.places.values[i]);
}

void samples_release(struct samples *samples)
{
    for (size_t i = 0; i < samples->runs.count; i++)
        strings_release(&((struct profiled_run *)samples->runs.values[i])->architectures);
    for (size_t i = 0; i < samples->places.count; i++)
        free(((struct place *)samples->places.values[i])->name);
    map_release(&samples->runs);
    map_release(&samples->places);
}
