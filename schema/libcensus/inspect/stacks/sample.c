#include "schema/libcensus/inspect/stacks/sample.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <time.h>

#include "audit/record/record.h"
#include "linkstamp/base/digest.h"
#include "linkstamp/base/path.h"
#include "schema/libcensus/inspect/stacks/proc_files.h"
#include "schema/libcensus/inspect/stacks/unwind.h"

enum {
    OWN_WAKE_UPS = 2, /* that stopping a thread may cause */
};

struct sighting {
    struct frames frames;
    const char *state;
};

struct thread {
    pid_t tid;
    struct sighting *sightings;
    size_t count;
    char *problem;
    uint64_t place; /* a hash of where it last was */
    uint64_t sleeps;
    bool is_in_mpi;
    bool has_moved;
    bool has_woken;
};

struct process {
    struct proc_identity identity;
    struct proc_status status;
    struct map threads;
    char *problem;
};

/* A thread is stopped only if it runs, or if its stack cannot be unwound without more registers. */
static bool read_calls(struct unwinder *unwinder, pid_t tid, struct snapshot *snapshot,
                       struct calls *calls, struct error *error)
{
    if (snapshot_take_blocked(snapshot, tid, unwinder->memory))
        unwind(unwinder, snapshot, calls);
    if (calls->is_whole || (calls->count && snapshot->is_in_transfer))
        return true;
    if (!snapshot_take_stopped(snapshot, tid, unwinder->memory, error))
        return false;
    unwind(unwinder, snapshot, calls);
    return true;
}

/* Inside MPI only the call counts, since a rank that waits there spins. */
static uint64_t place_of(const struct frames *frames, const struct snapshot *snapshot, bool is_busy)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < frames->count; i++)
        hash = record_hash(span_of(frames->items[i]->text), hash);
    if (is_busy && snapshot->has_all_registers)
        hash = record_hash(BYTES_OF(snapshot->registers), hash);
    return hash;
}

static void sample_thread(struct unwinder *unwinder, struct thread *thread, bool is_full)
{
    struct proc_status status;
    if (thread->problem || !proc_status_read(thread->tid, &status) || status.has_ended)
        return;
    AUTO(snapshot_release) struct snapshot snapshot = {0};
    AUTO(calls_release) struct calls calls = {0};
    struct error error;
    if (!read_calls(unwinder, thread->tid, &snapshot, &calls, &error))
        thread->problem = must(strdup(error.text));
    if (!calls.count)
        return;

    struct frames frames = {0};
    unwinder_name(unwinder, &calls, 0, &frames);
    if (!calls.is_whole)
        frames_add(&frames, frame_named(UNKNOWN_CALLERS));
    frames_cut_start(&frames);
    thread->is_in_mpi = frames_cut_mpi(&frames);
    uint64_t place = place_of(&frames, &snapshot, status.is_running && !thread->is_in_mpi);
    thread->has_moved |= thread->count && place != thread->place;
    thread->has_woken |= thread->count && status.sleeps > thread->sleeps + OWN_WAKE_UPS;
    thread->place = place;
    thread->sleeps = status.sleeps;
    if (is_full) {
        frames.count = 0;
        unwinder_name(unwinder, &calls, 0, &frames);
    }
    *APPEND(thread->sightings, thread->count) = (struct sighting){frames, status.state};
}

static char *why_closed(const struct process *process, int cause)
{
    size_t size;
    AUTO_FREE char *scope = read_file("/proc/sys/kernel/yama/ptrace_scope", BUFSIZ, &size);
    if (cause == ENOENT || cause == ESRCH)
        return format("it has ended");
    if (process->status.uid != getuid())
        return format("it is another user's");
    if (scope && *scope != '0')
        return format("this node's kernel.yama.ptrace_scope is %c, and must be 0", *scope);
    return format("cannot read its memory, as with a setuid program: %s", strerror(cause));
}

static void sample_process(struct process *process, bool is_full)
{
    pid_t pid = proc_live_thread(process->identity.pid);
    struct proc_status status;
    if (process->problem)
        return;
    if (proc_status_read(pid, &status) || !process->status.state)
        process->status = status;
    AUTO_FREE char *path = format("/proc/%d/mem", pid);
    AUTO_CLOSE int memory = open(path, O_RDONLY | O_CLOEXEC);
    if (memory < 0 || status.has_ended) {
        process->problem = why_closed(process, status.has_ended ? ESRCH : errno);
        return;
    }
    AUTO(unwinder_release) struct unwinder unwinder = {0};
    struct error error;
    if (!unwinder_open(&unwinder, pid, memory, &error)) {
        process->problem = must(strdup(error.text));
        return;
    }
    AUTO_FREE char *directory = format("/proc/%d/task", pid);
    AUTO(numbers_release) struct numbers tids = {0};
    proc_list(directory, &tids);
    for (size_t i = 0; i < tids.count; i++) {
        for (uint32_t tid = tids.ranges[i].first; tid <= tids.ranges[i].last; tid++) {
            bool is_new;
            struct thread *thread =
                map_get(&process->threads, BYTES_OF(tid), sizeof *thread, &is_new);
            thread->tid = (pid_t)tid;
            sample_thread(&unwinder, thread, is_full);
        }
    }
}

static enum motion motion_of(const struct thread *thread)
{
    if (thread->count < 2)
        return MOTION_UNKNOWN;
    if (thread->has_moved)
        return MOTION_MOVING;
    if (thread->is_in_mpi)
        return MOTION_WAITING;
    return thread->has_woken ? MOTION_POLLING : MOTION_STUCK;
}

static void add_problem(struct merged *merged, struct stack stack, const char *problem,
                        const struct process_facts *facts)
{
    stack.problem = problem;
    if (problem)
        merged_add(merged, &stack, facts);
}

static void merge_and_release(struct process *process, struct merged *merged)
{
    const struct proc_identity *identity = &process->identity;
    const struct process_facts facts = {
        .rank = identity->rank,
        .pid = (uint32_t)identity->pid,
        .memory = process->status.memory,
        .host = proc_host(),
        .program = proc_identity_program(identity),
        .state = process->status.state,
    };
    merged_add_process(merged, &facts);
    struct stack common = {facts.program, identity->step, facts.state, "", .is_main_thread = true};
    add_problem(merged, common, process->problem, &facts);
    for (size_t i = 0; i < process->threads.count; i++) {
        struct thread *thread = process->threads.values[i];
        common.is_main_thread = thread->tid == identity->pid;
        add_problem(merged, common, thread->problem, &facts);
        for (size_t sample = 0; sample < thread->count; sample++) {
            struct stack stack = common;
            stack.state = thread->sightings[sample].state;
            stack.frames = thread->sightings[sample].frames;
            stack.motion = motion_of(thread);
            merged_add(merged, &stack, &facts);
            frames_release(&stack.frames);
        }
        free(thread->sightings);
        free(thread->problem);
    }
    map_release(&process->threads);
    proc_identity_release(&process->identity);
    free(process->problem);
}

void sample_processes(const struct numbers *pids, const struct sampling *sampling,
                      struct merged *merged)
{
    AUTO_FREE struct process *processes = NULL;
    size_t count = 0;
    for (size_t i = 0; i < pids->count; i++) {
        for (uint32_t pid = pids->ranges[i].first; pid <= pids->ranges[i].last; pid++) {
            struct process *process = APPEND(processes, count);
            *process = (struct process){0};
            proc_identity_read((pid_t)pid, &process->identity);
        }
    }
    time_t seconds = (time_t)sampling->interval;
    const struct timespec pause = {seconds, (long)((sampling->interval - (double)seconds) * 1e9)};
    for (uint64_t sample = 0; count && sample < sampling->samples; sample++) {
        if (sample)
            nanosleep(&pause, NULL);
        for (size_t i = 0; i < count; i++)
            sample_process(&processes[i], sampling->is_full);
    }
    for (size_t i = 0; i < count; i++)
        merge_and_release(&processes[i], merged);
}
