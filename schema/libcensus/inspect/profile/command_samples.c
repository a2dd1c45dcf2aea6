#include "schema/libcensus/inspect/profile/command_samples.h"

#include <string.h>

#include "linkstamp/base/digest.h"
#include "linkstamp/base/json.h"
#include "schema/libcensus/inspect/profile/places.h"
#include "schema/libcensus/inspect/stacks/proc_files.h"
#include "schema/libcensus/inspect/stacks/unwind.h"

enum {
    DEPTH_MAX = 256
};

struct sampled {
    int64_t rank;
    const struct frame *program;
    struct unwinder *unwinder; /* NULL until it is needed */
    uint64_t changes;          /* of the process's mappings, when that was opened */
};

struct count {
    int64_t rank;
    int64_t pid;
    struct place *place;
    uint64_t samples; /* all before it is the key */
};

struct stack_count {
    uint64_t samples;
    const struct frame *program;
    bool is_whole;
    size_t depth;
    struct place *places[]; /* the innermost first */
};

/* A process that has already ended no longer tells its rank. */
static struct sampled *sampled_of(struct process *process)
{
    if (process->own)
        return process->own;
    AUTO(proc_identity_release) struct proc_identity identity;
    proc_identity_read(process->pid, &identity);
    const struct mapped_file *program = process->mapping_count ? process->mappings[0].file : NULL;
    struct sampled *sampled = process->own = must(calloc(1, sizeof *sampled));
    sampled->rank = identity.rank;
    sampled->program = frame_named(program ? basename(program->path) : SAMPLES_UNKNOWN);
    return sampled;
}

static void close_unwinder(struct sampled *sampled)
{
    if (sampled->unwinder)
        unwinder_release(sampled->unwinder);
    free(TAKE(sampled->unwinder));
}

/* Only the copy of the stack is read, since the process has long gone on. */
static void find_calls(struct process *process, const struct snapshot *snapshot,
                       struct calls *calls)
{
    struct sampled *sampled = process->own;
    struct error ignored;
    if (!sampled->unwinder || sampled->changes != process->changes) {
        struct unwinder *fresh = must(calloc(1, sizeof *fresh));
        if (unwinder_open(fresh, process->pid, -1, &ignored)) {
            close_unwinder(sampled);
            sampled->unwinder = fresh;
        } else {
            unwinder_release(fresh);
            free(fresh);
        }
        sampled->changes = process->changes;
    }
    if (sampled->unwinder)
        unwind(sampled->unwinder, snapshot, calls);
}

static void add_stack(struct command_samples *samples, struct process *process,
                      const struct note *note)
{
    AUTO(calls_release) struct calls calls = {0};
    find_calls(process, note->data, &calls);
    if (!calls.count)
        *APPEND(calls.addresses, calls.count) = note->address;
    size_t depth = calls.count < DEPTH_MAX ? calls.count : DEPTH_MAX;
    size_t size = sizeof(struct stack_count) + depth * sizeof(void *);
    AUTO_FREE struct stack_count *wanted = must(calloc(1, size));
    wanted->program = sampled_of(process)->program;
    wanted->is_whole = calls.is_whole && depth == calls.count;
    wanted->depth = depth;
    for (size_t i = 0; i < depth; i++)
        wanted->places[i] = place_at(process_locate(process, calls.addresses[i]));
    bool is_new;
    struct stack_count *stack =
        map_get(&samples->stacks, (struct span){(const char *)wanted, size}, size, &is_new);
    if (is_new)
        memcpy(stack, wanted, size);
    stack->samples++;
}

void command_samples_take(void *context, const struct note *note)
{
    struct command_samples *samples = context;
    struct process *process = processes_follow(&samples->processes, note);
    if (note->kind == NOTE_LOST)
        samples->lost += note->size;
    if (note->kind == NOTE_MAP)
        samples->has_run_srun |= span_ends_with(span_of(note->data), SPAN("/srun"));
    if (note->kind != NOTE_SAMPLE)
        return;
    if (!process)
        process = processes_add(&samples->processes, note->pid);
    if (!process)
        return;
    const struct count wanted = {sampled_of(process)->rank, process->pid,
                                 place_at(process_locate(process, note->address)), 0};
    bool is_new;
    struct count *count = map_get(&samples->counts, BYTES_OF(wanted), sizeof *count, &is_new);
    if (is_new)
        *count = wanted;
    count->samples++;
    if (note->data)
        add_stack(samples, process, note);
}

static bool keep_process(void *keeps_any, struct process *process)
{
    if (!process->ended && *(const bool *)keeps_any)
        return true;
    if (process->own)
        close_unwinder(process->own);
    free(process->own);
    return false;
}

void command_samples_settle(struct command_samples *samples)
{
    processes_sweep(&samples->processes, keep_process, &(bool){true});
    mapped_files_forget_some();
}

/* The time of an inlined function counts for the one that holds it, but keeps its own line. */
static json_t *describe_count(const struct count *count)
{
    const struct frames *frames = place_frames(count->place);
    const struct frame *holder = frames->items[frames->count - 1];
    const struct frame *innermost = frames->items[0];
    return must(json_pack(
        "{s:I, s:I, s:o, s:s, s:s, s:I, s:I}", "rank", (json_int_t)count->rank, "pid",
        (json_int_t)count->pid, "library", json_bytes(span_of(place_library(count->place))),
        "function", count->place->file ? holder->function : "", "file", innermost->file, "line",
        (json_int_t)innermost->line, "samples", (json_int_t)count->samples));
}

static void fold(const struct stack_count *stack, json_t *folded)
{
    AUTO(frames_release) struct frames frames = {0};
    for (size_t i = 0; i < stack->depth; i++) {
        const struct frames *own = place_frames(stack->places[i]);
        for (size_t inlined = 0; inlined < own->count; inlined++)
            frames_add(&frames, own->items[inlined]);
    }
    if (!stack->is_whole)
        frames_add(&frames, frame_named(UNKNOWN_CALLERS));
    frames_cut_start(&frames);
    AUTO_FREE char *line = frames_fold(stack->program, &frames);
    json_int_t before = json_number_in(folded, line);
    json_object_set_new(folded, line, json_integer(before + (json_int_t)stack->samples));
}

json_t *command_samples_finish(struct command_samples *samples)
{
    json_t *counts = must(json_array());
    json_t *folded = must(json_object());
    for (size_t i = 0; i < samples->counts.count; i++)
        json_array_append_new(counts, describe_count(samples->counts.values[i]));
    for (size_t i = 0; i < samples->stacks.count; i++)
        fold(samples->stacks.values[i], folded);
    processes_sweep(&samples->processes, keep_process, &(bool){false});
    map_release(&samples->counts);
    map_release(&samples->stacks);
    return must(json_pack("{s:o, s:o, s:I, s:b}", "counts", counts, "folded", folded, "lost",
                          (json_int_t)samples->lost, "has_run_srun", samples->has_run_srun));
}
