/* The timer's side of audit/record/timer.h. */
#include <sys/shm.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "audit/timer/events.h"
#include "audit/timer/frames.h"
#include "audit/timer/functions.h"
#include "audit/timer/regions.h"
#include "audit/timer/tables.h"
#include "audit/timer/threads.h"

enum {
    PATIENCE_SECONDS = 30,
    RATE_BITS = 32, /* after the point */
};

struct timer timer;

/* After `finish`: each name's times, and the nanoseconds of a tick. */
static struct call_times *times_by_name;
static uint64_t tick_rate;

static bool is_own_recorder(int connection)
{
    struct ucred peer = {0};
    socklen_t size = sizeof peer;
    return SYS_CALL(SYS_getsockopt, connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
           peer.uid == sys_geteuid();
}

/* The recorder answers with the id of a segment, or closes the connection. */
static struct timing_segment *ask_for_segment(int connection, struct span socket_name)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    char *end =
        span_copy(address.sun_path + 1, span_head(socket_name, sizeof address.sun_path - 1));
    const struct timeval patience = {.tv_sec = PATIENCE_SECONDS};
    SYS_CALL(SYS_setsockopt, connection, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    SYS_CALL(SYS_setsockopt, connection, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    int id;
    if (SYS_CALL(SYS_connect, connection, &address, end - (char *)&address) != 0 ||
        !is_own_recorder(connection) || sys_read(connection, &id, sizeof id) != sizeof id)
        return NULL;
    long attached = SYS_CALL(SYS_shmat, id, NULL, 0);
    if (attached < 0 && attached >= -SYS_ERRNO_MAX)
        return NULL;
    struct timing_segment *segment = (void *)attached;
    if (segment->version == TIMING_VERSION)
        return segment;
    SYS_CALL(SYS_shmdt, segment);
    return NULL;
}

static void start(struct span trampolines)
{
    timer.trampolines = trampolines;
    timer.first_pid = sys_getpid();
    timer.started_nanoseconds = sys_clock(CLOCK_MONOTONIC);
    STORE(timer.segment->started, ticks_now());
    timer.is_started = true;
}

static void note_trap(int code, uintptr_t address)
{
    struct thread *thread = timer.segment->has_trace ? thread_take() : NULL;
    if (!thread)
        return;
    uint64_t site = site_of(address + 1, 0, 0); /* as if it were the address of a return */
    event_put(thread, EVENT_TRAP, ticks_now(), (uint32_t)code, WORDS_OF(site));
    thread_release(thread);
}

static void add_up_times(struct call_times *by_name)
{
    struct timing_segment *segment = timer.segment;
    uint32_t last_site = timing_last(&segment->site_count, TIMING_SITES_MAX);
    for (uint32_t place = timing_last(&segment->thread_count, TIMING_THREADS_MAX); place; place--) {
        for (uint32_t site = 1; site <= last_site; site++) {
            const struct timing_sums *sums =
                timing_sums_at(segment, &segment->threads[place], site);
            if (!sums)
                continue;
            struct call_times *times = &by_name[segment->sites[site].name];
            times->calls += sums->ever.calls;
            times->total += sums->ever.total;
            times->own += sums->ever.own;
        }
    }
}

static void measure_tick_rate(void)
{
    uint64_t nanoseconds = sys_clock(CLOCK_MONOTONIC) - timer.started_nanoseconds;
    uint64_t ticks = ticks_between(timer.segment->started, ticks_now());
    for (; nanoseconds >> (64 - RATE_BITS); nanoseconds /= 2)
        ticks /= 2;
    tick_rate = ticks ? (nanoseconds << RATE_BITS) / ticks : 0;
}

/* What is open in this thread, such as a main that has called exit, ends here. */
static void finish(void)
{
    struct timing_segment *segment = timer.segment;
    if (!timer.is_started)
        return;
    struct thread *thread = own_thread ? thread_take() : NULL;
    if (thread && thread->pid == sys_getpid()) { /* a child of vfork has its parent's */
        struct moment now;
        moment_take(&now, thread);
        frames_close_at_exit(thread, &now);
        if (segment->has_trace)
            events_put_float_flags(thread, now.ticks);
    }
    if (thread)
        thread_release(thread);
    if (sys_getpid() != timer.first_pid)
        return;
    segment->ended = ticks_now();
    STORE(segment->ending, ENDING_EXIT);
    measure_tick_rate();
    times_by_name = sys_map(TIMING_NAMES_MAX * sizeof *times_by_name);
    if (times_by_name)
        add_up_times(times_by_name);
}

static uint64_t as_nanoseconds(uint64_t ticks)
{
    return (uint64_t)((unsigned __int128)ticks * tick_rate >> RATE_BITS);
}

static struct call_times take_times(uint32_t number)
{
    struct call_times taken = {0, 0, 0};
    uint32_t name = timer.functions[number].name;
    if (!times_by_name || !name)
        return taken;
    struct call_times *times = &times_by_name[name];
    taken =
        (struct call_times){times->calls, as_nanoseconds(times->total), as_nanoseconds(times->own)};
    *times = (struct call_times){0, 0, 0};
    return taken;
}

static bool prepare_memory(void)
{
    timer.functions = sys_map(FUNCTIONS_MAX * sizeof *timer.functions);
    timer.pid = sys_map(sizeof *timer.pid);
    SYS_CALL(SYS_madvise, timer.pid, sizeof *timer.pid, MADV_WIPEONFORK);
    return timer.functions && timer.pid;
}

timer_open_function libcensus_timer_open __attribute__((visibility("default")));

/* The pointers are set one by one, since a table of them would need relocations. */
bool libcensus_timer_open(struct timer_interface *interface, uint32_t version,
                          struct span socket_name)
{
    if (version != TIMING_VERSION || !prepare_memory())
        return false;
    int connection = (int)SYS_CALL(SYS_socket, AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (connection < 0)
        return false;
    timer.segment = ask_for_segment(connection, socket_name);
    sys_close(connection);
    if (!timer.segment)
        return false;
    SYS_CALL(SYS_madvise, timer.segment, timer.segment->size, MADV_DONTDUMP);
    timer.segment->address = (uintptr_t)timer.segment;
    interface->entry = (uintptr_t)timer_entry;
    interface->note_object = object_add;
    interface->note_symbol = functions_note_symbol;
    interface->interest_in = functions_interest_in;
    interface->may_miss = functions_may_miss;
    interface->note_pointer = functions_note_pointer;
    interface->bind = functions_bind;
    interface->start = start;
    interface->reach = regions_reach;
    interface->note_trap = note_trap;
    interface->finish = finish;
    interface->take_times = take_times;
    return true;
}
