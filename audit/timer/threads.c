#include "audit/timer/threads.h"

#include <signal.h>

#include "audit/timer/counters.h"
#include "audit/timer/events.h"
#include "audit/timer/frames.h"
#include "audit/timer/tables.h"

enum {
    PID_SHIFT = 32,
    TRACED_APART = 64, /* so many threads get a location each; later ones may follow another */
};

__thread struct thread *own_thread;
static __thread bool has_no_room __attribute__((tls_model("initial-exec")));

/* By their places. */
static struct thread *states[TIMING_THREADS_MAX];

static bool has_ended(uint64_t owner)
{
    return owner && SYS_CALL(SYS_tgkill, owner >> PID_SHIFT, (uint32_t)owner, 0) == -ESRCH;
}

static uint32_t take_place(uint64_t owner)
{
    struct timing_segment *segment = timer.segment;
    uint32_t last = timing_last(&segment->thread_count, TIMING_THREADS_MAX);
    bool may_follow = !segment->has_trace || last >= TRACED_APART;
    for (uint32_t place = last; may_follow && place; place--) {
        uint64_t earlier = LOAD(segment->threads[place].owner);
        if (has_ended(earlier) && REPLACE(segment->threads[place].owner, earlier, owner))
            return place;
    }
    uint32_t place = table_take(&segment->thread_count, TIMING_THREADS_MAX);
    if (place)
        STORE(segment->threads[place].owner, owner);
    return place;
}

static struct thread *prepare(void)
{
    *timer.pid = sys_getpid();
    uint64_t owner = *timer.pid << PID_SHIFT | (uint64_t)SYS_CALL(SYS_gettid);
    uint32_t place = take_place(owner);
    if (place && !states[place])
        states[place] = sys_map(sizeof(struct thread));
    struct thread *thread = states[place];
    if (!thread)
        return NULL;
    thread->depth = 0;
    frames_recount(thread);
    thread->pid = *timer.pid;
    thread->shared = &timer.segment->threads[place];
    thread->is_busy = false;
    thread->is_asking_mpi = false;
    thread->float_flags = 0;
    events_prepare(thread);
    if (timer.segment->has_trace)
        event_put(thread, EVENT_THREAD, ticks_now(), 0, &owner, 1);
    counters_open(thread);
    return thread;
}

struct thread *thread_arrive(void)
{
    if (has_no_room)
        return NULL;
    const uint64_t all = UINT64_MAX;
    uint64_t before;
    SYS_CALL(SYS_rt_sigprocmask, SIG_SETMASK, &all, &before, sizeof all);
    if (!own_thread || own_thread->pid != *timer.pid) /* or else a handler has come first */
        own_thread = prepare();
    has_no_room = !own_thread;
    SYS_CALL(SYS_rt_sigprocmask, SIG_SETMASK, &before, NULL, sizeof all);
    return own_thread;
}
