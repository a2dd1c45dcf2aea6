#include "schema/libcensus/inspect/profile/tracked.h"

#include <errno.h>
#include <signal.h>

#include "audit/base/sys.h"
#include "audit/record/spool.h"
#include "schema/libcensus/collect/watch/proc.h"
#include "schema/libcensus/inspect/profile/gpus.h"
#include "schema/libcensus/inspect/profile/sample_sums.h"

#define RECORD_INTERVAL (300 * NANOSECONDS_PER_SECOND)
#define CHECK_INTERVAL (10 * NANOSECONDS_PER_SECOND)
#define RECORD_DELAY_MAX \
    (NANOSECONDS_PER_SECOND / 2) /* from a process's end to its start record's arrival */
#define CLOCK_SLACK (NANOSECONDS_PER_SECOND / 20)

enum {
    EARLY_SAMPLES_MAX = 32,
    SAMPLES_RECORD_SIZE_MAX = 1 << 20,
};

/* A sample from before the start record. Until that comes, no file of the process is read. */
struct early_sample {
    uint64_t address; /* 0 in the kernel */
    pid_t thread;
};

struct tracked {
    bool has_run;
    bool is_forked;   /* its time counts for its parent's run, which does not time it */
    bool is_disputed; /* two users have claimed it */
    struct run_start start;
    uint64_t recorded_until;
    uint64_t checked_at;
    uint64_t maps_read_at;
    struct early_sample *early;
    size_t early_count;
    struct sample_sums sums;
};

static struct tracked *tracked_of(struct process *process)
{
    if (!process->own)
        process->own = must(calloc(1, sizeof(struct tracked)));
    return process->own;
}

struct run_start run_start_of(uid_t uid, const struct event *event)
{
    struct span build_id = event->executable.build_id;
    bool kernel_knows_it = build_id.size && build_id.size <= KERNEL_BUILD_ID_SIZE_MAX;
    return (struct run_start){uid, event->run_key, event->time, event->job.in_container,
                              kernel_knows_it ? record_hash(build_id, 0) : 0};
}

static void add_sample(struct process *process, uint64_t address, pid_t thread, uint64_t time)
{
    struct tracked *tracked = process->own;
    struct mapping place =
        address ? process_locate(process, address) : (struct mapping){.kind = SAMPLES_KERNEL};
    if (address && !place.end && !process->ended && time - tracked->maps_read_at > CHECK_INTERVAL) {
        tracked->maps_read_at = time;
        process_read_maps(process);
        place = process_locate(process, address);
    }
    sample_sums_add(&tracked->sums, place, thread, 1);
}

static void give_run(struct process *process, const struct run_start *start, uint64_t since)
{
    struct tracked *tracked = tracked_of(process);
    tracked->has_run = true;
    tracked->start = *start;
    tracked->recorded_until = tracked->checked_at = since;
    for (size_t i = 0; i < tracked->early_count; i++)
        add_sample(process, tracked->early[i].address, tracked->early[i].thread, since);
    tracked->early_count = 0;
}

void tracking_adopt(struct tracking *tracking, pid_t pid, const struct run_start *start)
{
    struct proc proc;
    uint64_t boot = clock_now(CLOCK_REALTIME) - clock_now(CLOCK_BOOTTIME);
    if (start->in_container || !proc_read(pid, &proc) || proc.uid != start->uid ||
        boot + proc.born > start->time + CLOCK_SLACK)
        return;
    struct process *process = processes_find(&tracking->processes, pid);
    if (!process)
        process = processes_add(&tracking->processes, pid);
    if (!process || process->began || tracked_of(process)->start.time >= start->time)
        return;
    give_run(process, start, tracking->began);
    process_read_maps(process);
}

/* A pid from another namespace may be that of some other process here. */
static bool runs_program(const struct process *process, uint64_t program)
{
    for (size_t i = 0; i < process->mapping_count && program; i++) {
        const struct mapped_file *file = process->mappings[i].file;
        if (file && (!file->build_id_size ||
                     record_hash((struct span){file->build_id, file->build_id_size}, 0) == program))
            return true;
    }
    return !program || !process->mapping_count;
}

/* Of a process that has ended, nothing tells the owner any more. */
static bool may_be_of(pid_t pid, uid_t uid)
{
    AUTO_FREE char *path = format("/proc/%d", pid);
    struct stat status;
    return stat(path, &status) != 0 || status.st_uid == uid;
}

static void take_start(struct process *process, const struct run_start *start)
{
    if (start->time < process->began || (process->ended && start->time > process->ended) ||
        !runs_program(process, start->program) || !may_be_of(process->pid, start->uid))
        return;
    struct tracked *tracked = tracked_of(process);
    tracked->is_disputed |= tracked->has_run && tracked->start.uid != start->uid;
    tracked->is_forked = false;
    give_run(process, start, start->time);
}

static void take_fork(struct tracking *tracking, struct process *child, const struct note *note)
{
    const struct process *parent = processes_find(&tracking->processes, note->other);
    const struct tracked *of_parent = parent ? parent->own : NULL;
    if (of_parent && of_parent->has_run && !of_parent->is_disputed) {
        give_run(child, &of_parent->start, note->time);
        tracked_of(child)->is_forked = true;
    }
}

static void take_sample(struct process *process, const struct note *note)
{
    struct tracked *tracked = tracked_of(process);
    uint64_t address = note->is_in_kernel ? 0 : note->address;
    if (tracked->has_run && note->kind == NOTE_LOST)
        sample_sums_add(&tracked->sums, (struct mapping){.kind = SAMPLES_LOST}, 0, note->size);
    else if (tracked->has_run)
        add_sample(process, address, note->other, note->time);
    else if (note->kind == NOTE_SAMPLE && tracked->early_count < EARLY_SAMPLES_MAX)
        *APPEND(tracked->early, tracked->early_count) = (struct early_sample){address, note->other};
}

void tracking_take(void *context, const struct note *note)
{
    struct tracking *tracking = context;
    struct process *process = processes_follow(&tracking->processes, note);
    /* In a storm of processes, the kernel may have had no room to tell of this one's start. */
    bool is_new = !process || (process->ended && note->time > process->ended);
    if (note->kind == NOTE_OWN && is_new && (kill(note->pid, 0) == 0 || errno == EPERM))
        process = processes_add(&tracking->processes, note->pid);
    if (!process)
        return;
    if (note->kind == NOTE_OWN)
        take_start(process, note->data);
    else if (note->kind == NOTE_FORK)
        take_fork(tracking, process, note);
    else if (note->kind == NOTE_SAMPLE || note->kind == NOTE_LOST)
        take_sample(process, note);
}

static void note_gpu_use(void *processes, pid_t pid)
{
    struct process *process = processes_find(processes, pid);
    if (process && process->own)
        tracked_of(process)->sums.flags |= PROCESS_USED_GPU;
}

void tracking_ask_gpus(struct tracking *tracking)
{
    struct processes *processes = &tracking->processes;
    if (!processes->count || !gpus_visit_processes(note_gpu_use, processes))
        return;
    /* One that has only just started may not have reached its GPU yet. */
    uint64_t now = clock_now(CLOCK_REALTIME);
    for (size_t i = 0; i < processes->count; i++) {
        struct process *process = processes->all[i];
        if (process->own && !process->ended && now - process->began > NANOSECONDS_PER_SECOND)
            tracked_of(process)->sums.flags |= PROCESS_WAS_LOOKED_FOR;
    }
}

/* A process without a sample gets a record too, unless it was short: it has held cores idle. */
static void append_record(const struct tracking *tracking, struct process *process, uint64_t until)
{
    struct tracked *tracked = process->own;
    uint64_t observed = until > tracked->recorded_until && !tracked->is_forked
                            ? until - tracked->recorded_until
                            : 0;
    bool is_of_interest = tracked->sums.count || observed >= NANOSECONDS_PER_SECOND ||
                          tracked->sums.flags & PROCESS_USED_GPU;
    if (tracked->has_run && !tracked->is_disputed && is_of_interest) {
        static char buffer[SAMPLES_RECORD_SIZE_MAX];
        struct writer writer = record_begin(buffer, sizeof buffer, RECORD_SAMPLES);
        field_put_number(&writer, FIELD_RUN_KEY, tracked->start.run_key);
        field_put_number(&writer, FIELD_TIME, tracked->start.time);
        field_put_number(&writer, FIELD_PID, (uint64_t)process->pid);
        field_put_number(&writer, FIELD_UID, tracked->start.uid);
        if (tracked->start.in_container)
            field_put_number(&writer, FIELD_IN_CONTAINER, true);
        field_put_number(&writer, FIELD_ELAPSED, observed);
        field_put_number(&writer, FIELD_PERIOD, tracking->period);
        sample_sums_put(&tracked->sums, process, &writer);
        spool_append(span_of(tracking->spool), geteuid(), record_end(&writer));
    }
    sample_sums_empty(&tracked->sums);
    tracked->recorded_until = until;
}

struct settling {
    const struct tracking *tracking;
    uint64_t now;
    bool is_last;
};

static bool settle(void *context, struct process *process)
{
    const struct settling *settling = context;
    uint64_t now = settling->now;
    struct tracked *tracked = process->own;
    /* The note of its end may have been lost. */
    uint64_t checked_at = tracked && tracked->checked_at ? tracked->checked_at : process->began;
    if (!process->ended && now > checked_at + CHECK_INTERVAL) {
        tracked = tracked_of(process);
        tracked->checked_at = now;
        if (kill(process->pid, 0) != 0 && errno == ESRCH)
            process->ended = now;
    }
    bool awaits_record = tracked && !tracked->has_run && now < process->ended + RECORD_DELAY_MAX;
    bool stays = !settling->is_last && (!process->ended || awaits_record);
    if (tracked &&
        (!stays || (tracked->has_run && now > tracked->recorded_until + RECORD_INTERVAL)))
        append_record(settling->tracking, process, process->ended ? process->ended : now);
    if (tracked && !stays) {
        free(tracked->early);
        free(tracked);
    }
    return stays;
}

void tracking_settle(struct tracking *tracking, uint64_t now)
{
    processes_sweep(&tracking->processes, settle, &(struct settling){tracking, now, false});
    mapped_files_forget_some();
}

void tracking_finish(struct tracking *tracking, uint64_t now)
{
    processes_sweep(&tracking->processes, settle, &(struct settling){tracking, now, true});
}
