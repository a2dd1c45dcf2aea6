#include "schema/libcensus/inspect/stacks/crash_file.h"

#include <inttypes.h>
#include <string.h>

#include "audit/base/pattern.h"
#include "linkstamp/base/text.h"

#define FIRST_LINE "libcensus crash 1"

enum {
    THREADS_MAX = 4096 /* with one stack */
};

void crash_print_threads(FILE *stream, struct crash *crash)
{
    for (size_t i = 0; i < crash->thread_count; i++) {
        struct crash_thread *thread = &crash->threads[i];
        AUTO_FREE char *tids = numbers_text(&thread->tids, SIZE_MAX);
        fprintf(stream, "thread %s\n", tids);
        for (size_t depth = 0; depth < thread->frames.count; depth++)
            fprintf(stream, "  #%-2zu %s\n", depth, thread->frames.items[depth]->text);
    }
}

static void write_fact(FILE *stream, const char *key, const char *value)
{
    if (!*value)
        return;
    fprintf(stream, "%s ", key);
    text_print_visible(stream, span_of(value));
    fputc('\n', stream);
}

void crash_file_write(FILE *stream, struct crash *crash)
{
    const struct process_facts *process = &crash->process;
    fputs(FIRST_LINE "\n", stream);
    write_fact(stream, "signal", process->state);
    write_fact(stream, "program", crash->path);
    write_fact(stream, "job", crash->job);
    write_fact(stream, "step", crash->step);
    if (process->rank != NO_RANK)
        fprintf(stream, "rank %" PRId64 "\n", process->rank);
    write_fact(stream, "host", process->host);
    fprintf(stream, "pid %" PRIu32 "\nmemory %" PRIu64 "\n", process->pid, process->memory);
    crash_print_threads(stream, crash);
}

/* The value of the line with this key; empty if there is none. */
static struct span fact(struct span text, const char *key)
{
    while (text.size) {
        struct span line = pattern_trim(span_take_until(&text, '\n'));
        struct span word = span_take_until(&line, ' ');
        if (span_equals(word, span_of(key)))
            return line;
        if (span_equals(word, SPAN("thread")))
            break;
    }
    return NO_SPAN;
}

/* Takes the lines of one stack off the text. */
static void read_frames(struct span *text, struct frames *frames)
{
    for (struct span rest = *text; rest.size; *text = rest) {
        struct span line = pattern_trim(span_take_until(&rest, '\n'));
        if (line.size && line.data[0] != '#')
            return;
        span_take_until(&line, ' ');
        if (line.size)
            frames_add(frames, frame_parse(pattern_trim(line)));
    }
}

static bool merge_threads(struct span list, struct stack *stack,
                          const struct process_facts *process, struct merged *merged)
{
    AUTO(numbers_release) struct numbers tids = {0};
    if (!numbers_add_text(&tids, list) || numbers_sort(&tids) > THREADS_MAX)
        return false;
    for (size_t i = 0; i < tids.count; i++) {
        for (uint32_t tid = tids.ranges[i].first; tid <= tids.ranges[i].last; tid++) {
            stack->is_main_thread = tid == process->pid;
            merged_add(merged, stack, process);
        }
    }
    return true;
}

bool crash_file_merge(struct span text, bool is_full, struct merged *merged)
{
    uint64_t pid;
    uint64_t rank;
    uint64_t memory;
    if (!span_equals(pattern_trim(span_take_until(&text, '\n')), SPAN(FIRST_LINE)) ||
        !span_to_number(fact(text, "pid"), &pid) || pid > INT32_MAX)
        return false;
    bool has_rank = span_to_number(fact(text, "rank"), &rank) && rank <= INT32_MAX;
    span_to_number(fact(text, "memory"), &memory);
    struct span cause = fact(text, "signal");
    struct span signal = span_take_until(&cause, ' ');
    AUTO_FREE char *state = format(STATE_OF_SIGNAL "%.*s", SPAN_ARGUMENTS(signal));
    AUTO_FREE char *host = span_to_string(fact(text, "host"));
    AUTO_FREE char *program = span_to_string(span_basename(fact(text, "program")));
    AUTO_FREE char *step = span_to_string(fact(text, "step"));
    const struct process_facts process = {
        has_rank ? (int64_t)rank : NO_RANK, (uint32_t)pid, memory, host, program, state};
    merged_add_process(merged, &process);

    /* Where a rank has crashed inside MPI, the place matters. Where it was only ended, it does not.
     */
    bool was_ended = pattern_list_matches(SPAN("SIGTERM SIGQUIT SIGXCPU"), signal);
    bool is_first = true;
    while (text.size) {
        struct span line = pattern_trim(span_take_until(&text, '\n'));
        if (!span_equals(span_take_until(&line, ' '), SPAN("thread")))
            continue;
        AUTO(frames_release) struct frames frames = {0};
        read_frames(&text, &frames);
        if (!is_full)
            frames_cut_start(&frames);
        if (!is_full && (was_ended || !is_first))
            frames_cut_mpi(&frames);
        struct stack stack = {program, step, is_first ? state : "stopped", "", .frames = frames};
        if (!merge_threads(line, &stack, &process, merged))
            return false;
        is_first = false;
    }
    return !is_first;
}
