#include "schema/libcensus/collect/watch/live_processes.h"

#include <errno.h>
#include <sys/epoll.h>

#include "audit/base/pattern.h"
#include "audit/base/sys.h"
#include "linkstamp/base/memory.h"
#include "schema/libcensus/collect/watch/pidfd.h"
#include "schema/libcensus/collect/watch/proc.h"
#include "schema/libcensus/collect/watch/watch_state.h"
#include "schema/libcensus/rows/users.h"
#include "schema/libcensus/util/launchers.h"

#define CLOCK_SLACK (NANOSECONDS_PER_SECOND / 20)
#define RECENT (2 * NANOSECONDS_PER_SECOND)

enum {
    WATCHED_MAX = 50000,
    CORES_MAX = 65536,
};

struct watched *live_processes_find(const struct live_processes *live, pid_t pid)
{
    const uint64_t *number = name_table_find(&live->latest, BYTES_OF(pid));
    return number ? &live->items[*number] : NULL;
}

static void add(struct live_processes *live, struct watched watched)
{
    *name_table_add(&live->latest, BYTES_OF(watched.pid)) = live->count;
    *APPEND(live->items, live->count) = watched;
    live->has_changed = true;
}

void live_processes_configure(struct live_processes *live, struct span config)
{
    free(live->config);
    live->config = must(malloc(config.size + 1));
    live->config_size = config.size;
    span_copy(live->config, config);
    users_release(&live->users);
}

void live_processes_note_clock(struct live_processes *live)
{
    uint64_t offset = clock_now(CLOCK_REALTIME) - clock_now(CLOCK_BOOTTIME);
    if (!live->clock_offsets[0] ||
        llabs((int64_t)(offset - live->clock_offsets[0])) > (int64_t)CLOCK_SLACK)
        live->clock_offsets[1] = live->clock_offsets[0] ? live->clock_offsets[0] : offset;
    live->clock_offsets[0] = offset;
}

/* A record's time as an instant between two others, by the clock as it is or was; else 0. */
static uint64_t instant_within(const struct live_processes *live, uint64_t time, uint64_t first,
                               uint64_t last)
{
    for (size_t i = 0; i < COUNT_OF(live->clock_offsets); i++) {
        uint64_t instant = time - live->clock_offsets[i];
        if (instant + CLOCK_SLACK < first || instant > last + CLOCK_SLACK)
            continue;
        if (instant < first)
            return first;
        return instant > last ? last : instant;
    }
    return 0;
}

/*
 * The descriptor comes first, so that what /proc then says is of the same process, or a
 * later one.
 */
static bool attach(const struct live_processes *live, struct watched *watched, struct proc *proc)
{
    watched->fd = live->has_pidfds ? pidfd_of(watched->pid) : -1;
    bool is_gone = live->has_pidfds && watched->fd < 0 && errno == ESRCH;
    if (!is_gone && proc_read(watched->pid, proc) && proc->uid == watched->uid) {
        struct epoll_event event = {.events = EPOLLIN, .data.u64 = (uint64_t)watched->pid};
        if (watched->fd >= 0 && epoll_ctl(live->poller, EPOLL_CTL_ADD, watched->fd, &event) != 0) {
            close(watched->fd);
            watched->fd = -1;
        }
        return true;
    }
    release_descriptor(&watched->fd);
    return false;
}

/* The number that a text starts with; else 0. */
static uint32_t count_in(struct span text)
{
    uint64_t count;
    bool is_number =
        span_to_number(span_head(text, span_index_any(text, ',', '(', '(', '(')), &count);
    return is_number && count <= CORES_MAX ? (uint32_t)count : 0;
}

/* Of a list like Slurm's "72(x2),36". */
static uint32_t largest_count_in(struct span list)
{
    uint32_t largest = 0;
    while (list.size) {
        uint32_t count = count_in(span_take_until(&list, ','));
        largest = count > largest ? count : largest;
    }
    return largest;
}

static void describe(struct live_processes *live, struct watched *watched,
                     const struct event *event, uint64_t began)
{
    const struct job *job = &event->job;
    watched->run_key = event->run_key;
    watched->time = event->time;
    watched->began = watched->counted_until = began;
    watched->core_time = 0;
    uint64_t user = record_hash(BYTES_OF(watched->uid), 0); /* a bare uid is a weak seed */
    uint64_t whole_job = record_hash(job->id, user);
    watched->job = record_hash(event->cores.element, whole_job);
    watched->step = record_hash(job->step, whole_job);
    watched->task = record_hash(job->rank, watched->step);
    uint32_t task_cores = count_in(event->cores.of_task);
    watched->cores = task_cores ? task_cores : 1;
    if (!job->id.size && !job->rank.size)
        watched->cores = 0;
    watched->step_cores = count_in(event->cores.of_step);
    watched->job_cores = largest_count_in(event->cores.of_job);
    watched->is_for_each_rank = event->cores.is_for_each_rank;
    watched->is_launcher = pattern_list_matches(LAUNCHERS, span_basename(event->executable.path));
    watched->is_left_out = users_leave_out(
        &live->users, (struct span){live->config, live->config_size}, watched->uid, event);
}

static void take_new(struct live_processes *live, uid_t uid, pid_t pid, const struct event *event)
{
    struct watched watched = {.uid = uid, .pid = pid};
    struct proc proc;
    if (live->count >= WATCHED_MAX || !attach(live, &watched, &proc))
        return;
    uint64_t began = instant_within(live, event->time, proc.born, clock_now(CLOCK_BOOTTIME));
    /* A pid from another namespace may be that of some old process here. */
    bool is_doubtful = (uid == 0 || event->job.in_container) && began > proc.born + RECENT;
    if (!began || is_doubtful) {
        release_descriptor(&watched.fd);
        return;
    }
    describe(live, &watched, event, began);
    watched.born = watched.cpu_read_at = proc.born;
    for (size_t i = 0; watched.cores && i < ANCESTORS_MAX; i++) {
        watched.ancestors[i] = proc.parent;
        if (live_processes_find(live, proc.parent) || !proc_read(proc.parent, &proc))
            break;
    }
    add(live, watched);
}

static void take_start(struct live_processes *live, uid_t uid, pid_t pid, const struct event *event)
{
    struct watched *known = live_processes_find(live, pid);
    uint64_t last = known && known->ended ? known->ended : clock_now(CLOCK_BOOTTIME);
    uint64_t began =
        known && known->uid == uid ? instant_within(live, event->time, known->began, last) : 0;
    if (began && event->time != known->time && began > known->began) {
        struct watched next = *known;
        known->ended = began;
        known->fd = -1;
        describe(live, &next, event, began);
        add(live, next);
    } else if (!began && (!known || known->ended)) {
        take_new(live, uid, pid, event);
    }
}

void live_processes_take(void *live, uid_t uid, const struct event *event)
{
    pid_t pid = (pid_t)(field_number(field_find(event->fields, FIELD_PID)) & INT32_MAX);
    struct watched *known = event->kind == RECORD_EXIT ? live_processes_find(live, pid) : NULL;
    if (known && known->uid == uid && known->time == event->time)
        known->has_exit_record = true;
    if (pid && event_is_own_start(event))
        take_start(live, uid, pid, event);
}

void live_processes_note_end(struct live_processes *live, pid_t pid)
{
    struct watched *watched = live_processes_find(live, pid);
    if (!watched || watched->ended)
        return;
    watched->ended = clock_now(CLOCK_BOOTTIME);
    if (watched->fd >= 0) /* it stays open, for the status */
        epoll_ctl(live->poller, EPOLL_CTL_DEL, watched->fd, NULL);
    live->has_changed = true;
}

bool live_processes_poll(struct live_processes *live)
{
    bool has_any = false;
    for (size_t i = 0; i < live->count; i++) {
        const struct watched *watched = &live->items[i];
        struct proc proc;
        if (watched->fd >= 0 || watched->ended)
            continue;
        has_any = true;
        if (!proc_read(watched->pid, &proc) || proc.born != watched->born)
            live_processes_note_end(live, watched->pid);
    }
    return has_any;
}

void live_processes_settle(struct live_processes *live, const char *spool)
{
    ended_record_reaped(&live->unreaped, spool);
    if (!live->has_changed)
        return;
    struct live_processes old = *live;
    live->items = NULL;
    live->count = 0;
    live->latest = (struct name_table){0};
    for (size_t i = 0; i < old.count; i++)
        if (!old.items[i].ended)
            add(live, old.items[i]);
    /* In this order, a kill in between loses a time, and never doubles one. */
    watch_state_write(spool, live->items, live->count);
    for (size_t i = 0; i < old.count; i++)
        if (old.items[i].ended)
            ended_record(&live->unreaped, spool, &old.items[i]);
    free(old.items);
    name_table_release(&old.latest);
    live->has_changed = false;
}

void live_processes_restore(struct live_processes *live, const char *spool)
{
    size_t count;
    AUTO_FREE struct watched *items = watch_state_read(spool, &count);
    for (size_t i = 0; i < count; i++) {
        struct proc proc;
        if (!attach(live, &items[i], &proc))
            continue;
        if (proc.born == items[i].born)
            add(live, items[i]);
        else
            release_descriptor(&items[i].fd);
    }
    live->has_changed = count > 0;
}

void live_processes_release(struct live_processes *live)
{
    for (size_t i = 0; i < live->count; i++)
        release_descriptor(&live->items[i].fd);
    free(live->items);
    unreaped_release(&live->unreaped);
    name_table_release(&live->latest);
    free(live->config);
    users_release(&live->users);
}
