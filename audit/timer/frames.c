#include "audit/timer/frames.h"

#include "audit/timer/counters.h"
#include "audit/timer/events.h"
#include "audit/timer/tables.h"

void moment_take(struct moment *moment, struct thread *thread)
{
    moment->ticks = ticks_now();
    moment->has_counters = timer.segment->counter_count && counters_read(thread, moment->counters);
}

RARE static void look_up(struct own_site *site, struct thread *thread, uint32_t name)
{
    site->number = site_of(site->address, name, frames_caller(thread));
    arena_offset *chunk = &thread->shared->chunks[site->number / SITES_PER_CHUNK];
    if (site->number && !*chunk)
        STORE(*chunk, arena_take(SITES_PER_CHUNK * sizeof *site->sums));
    site->sums = site->number ? timing_sums_at(timer.segment, thread->shared, site->number) : NULL;
}

const struct own_site *own_site_of(struct thread *thread, uintptr_t address, uint32_t name)
{
    uint32_t caller = frames_caller(thread);
    uint64_t name_and_caller = (uint64_t)caller << 32 | name;
    struct own_site *site =
        &thread->recent_sites[(address + name + 5 * (size_t)caller) % RECENT_SITES];
    if (site->address != address || site->name_and_caller != name_and_caller) {
        *site = (struct own_site){.address = address, .name_and_caller = name_and_caller};
        look_up(site, thread, name);
    }
    return site;
}

RARE static void reset(struct timing_sums *sums, uint64_t epoch)
{
    *sums = (struct timing_sums){.ever = sums->ever, .least = UINT64_MAX};
    STORE(sums->epoch, epoch);
}

void count_call(struct timing_sums *sums, uint32_t name)
{
    struct timing_segment *segment = timer.segment;
    if (!sums) {
        FETCH_ADD(segment->names[name].unplaced_calls, 1);
        return;
    }
    uint64_t epoch = LOAD(segment->epoch);
    if (sums->epoch != epoch)
        reset(sums, epoch);
    sums->calls++;
}

struct frame *frame_prepare(struct thread *thread, enum frame_kind kind, uint32_t name,
                            uint32_t site, uintptr_t stack)
{
    if (thread->depth >= DEPTH_MAX)
        return NULL;
    struct frame *frame = &thread->frames[thread->depth];
    frame->kind = kind;
    frame->name = name;
    frame->site = site;
    frame->stack = stack;
    frame->role = (struct function_role){.role = ROLE_NONE};
    frame->has_hook = false;
    return frame;
}

/* The time since the last change belongs to the innermost frame. */
static void add_own_time(struct thread *thread, uint64_t now)
{
    if (thread->depth)
        thread->frames[thread->depth - 1].own += ticks_between(thread->last, now);
    thread->last = now;
}

static void put_event(struct thread *thread, enum event_kind kind, uint64_t ticks, uint32_t name,
                      const uint64_t *counters)
{
    events_put_float_flags(thread, ticks);
    if (counters)
        event_put(thread, EVENT_COUNTERS, ticks, 0, counters, timer.segment->counter_count);
    event_put(thread, kind, ticks, name, NULL, 0);
}

void frame_open(struct thread *thread, struct frame *frame, enum timing_mode mode,
                struct timing_sums *sums)
{
    bool is_timed = sums && mode >= MODE_TIMED;
    frame->mode = is_timed ? mode : MODE_OFF;
    frame->sums = sums;
    frame->epoch = sums ? sums->epoch : 0;
    frame->as_caller = is_timed ? frame->name : frames_caller(thread);
    frame->serial = ++thread->serial;
    frame->own = 0;
    thread->open_frames[frame->name] += is_timed;
    thread->call_depth += frame->kind <= FRAME_TAIL_CALL;
    frame->has_counters =
        is_timed && timer.segment->counter_count && counters_read(thread, frame->counters);
    frame->start = ticks_now();
    add_own_time(thread, frame->start);
    thread->depth = (uint32_t)(frame - thread->frames) + 1;
    if (frame->mode == MODE_TRACED)
        put_event(thread, EVENT_ENTER, frame->start, frame->name,
                  frame->has_counters ? frame->counters : NULL);
}

static void add_times(struct call_times *times, uint64_t total, uint64_t own)
{
    times->calls++;
    times->total += total;
    times->own += own;
}

static void add_to_sums(const struct frame *frame, const struct moment *end, bool is_outermost)
{
    struct timing_sums *sums = frame->sums;
    uint64_t ticks = ticks_between(frame->start, end->ticks);
    uint64_t total = is_outermost ? ticks : 0;
    add_times(&sums->ever, total, frame->own);
    if (sums->epoch != frame->epoch)
        return;
    add_times(&sums->timed, total, frame->own);
    if (ticks < sums->least)
        sums->least = ticks;
    if (ticks > sums->most)
        sums->most = ticks;
    if (!frame->has_counters || !end->has_counters)
        return;
    sums->readings++;
    for (size_t i = 0; is_outermost && i < timer.segment->counter_count; i++)
        sums->counters[i] += end->counters[i] - frame->counters[i];
}

static void remove_frame(struct thread *thread, uint32_t index)
{
    const struct frame *frame = &thread->frames[index];
    thread->call_depth -= frame->kind <= FRAME_TAIL_CALL;
    if (frame->role.role == ROLE_MPI)
        thread->mpi_depth--;
    if (frame->role.role == ROLE_MPI && frame->has_hook)
        thread->has_mpi_hook = false;
    for (; index + 1 < thread->depth; index++)
        thread->frames[index] = thread->frames[index + 1];
    thread->depth = index;
}

void frame_close(struct thread *thread, uint32_t index, const struct moment *end, bool is_timed)
{
    struct frame *frame = &thread->frames[index];
    add_own_time(thread, end->ticks);
    if (frame->mode >= MODE_TIMED) {
        bool is_outermost = --thread->open_frames[frame->name] == 0;
        if (is_timed)
            add_to_sums(frame, end, is_outermost);
    } else if (index) {
        frame[-1].own += frame->own;
    }
    if (frame->mode == MODE_TRACED)
        put_event(thread, EVENT_LEAVE, end->ticks, frame->name,
                  end->has_counters ? end->counters : NULL);
    remove_frame(thread, index);
}

void frames_unwind(struct thread *thread, uint32_t index, const struct moment *end, bool is_timed)
{
    for (uint32_t above = thread->depth; above > index; above--)
        if (thread->frames[above - 1].kind != FRAME_REGION)
            frame_close(thread, above - 1, end, is_timed);
}

void frames_forget(struct thread *thread)
{
    for (; thread->depth; thread->depth--)
        thread->open_frames[thread->frames[thread->depth - 1].name] = 0;
    thread->call_depth = 0;
    thread->mpi_depth = 0;
    thread->has_mpi_hook = false;
}
