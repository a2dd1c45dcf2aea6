#include "audit/timer/frames.h"

#include <signal.h>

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
    uint64_t key =
        ((uint64_t)LOAD(timer.generation) * TIMING_NAMES_MAX + caller) * TIMING_NAMES_MAX + name;
    struct own_site *site =
        &thread->recent_sites[(address + name + 5 * (size_t)caller) % RECENT_SITES];
    if (site->address != address || site->key != key) {
        *site = (struct own_site){.address = address, .key = key};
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
    thread->stacked += frame->kind != FRAME_REGION;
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

/* Whether its time is already part of a call around it, which has begun since the last reset. */
static bool is_inside_itself(const struct thread *thread, const struct frame *frame)
{
    for (const struct frame *outer = frame; outer-- > thread->frames;)
        if (outer->name == frame->name && outer->mode >= MODE_TIMED)
            return outer->epoch == frame->epoch;
    return false;
}

static void add_to_sums(const struct thread *thread, const struct frame *frame,
                        const struct moment *end)
{
    struct timing_sums *sums = frame->sums;
    uint64_t ticks = ticks_between(frame->start, end->ticks);
    bool is_recursive = thread->open_frames[frame->name] > 0;
    add_times(&sums->ever, is_recursive ? 0 : ticks, frame->own);
    if (sums->epoch != frame->epoch)
        return;
    bool is_outermost = !is_recursive || !is_inside_itself(thread, frame);
    add_times(&sums->timed, is_outermost ? ticks : 0, frame->own);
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
    thread->stacked -= frame->kind != FRAME_REGION;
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
        thread->open_frames[frame->name]--;
        if (is_timed)
            add_to_sums(thread, frame, end);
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

void frames_unwind_now(struct thread *thread, uint32_t index, bool is_timed)
{
    struct moment now;
    moment_take(&now, thread);
    frames_unwind(thread, index, &now, is_timed);
}

RARE static bool is_on_signal_stack(void)
{
    stack_t stack = {0};
    SYS_CALL(SYS_sigaltstack, NULL, &stack);
    return stack.ss_flags & SS_ONSTACK;
}

void frames_close_left(struct thread *thread, uintptr_t stack, bool were_left_just_now)
{
    uint32_t first_left = thread->depth;
    uint32_t stacked = thread->stacked;
    for (uint32_t index = thread->depth; stacked && index-- > 0;) {
        const struct frame *frame = &thread->frames[index];
        if (frame->kind == FRAME_REGION)
            continue;
        if (frame->stack >= stack)
            break;
        first_left = index;
        stacked--;
    }
    if (first_left < thread->depth && !is_on_signal_stack())
        frames_unwind_now(thread, first_left, were_left_just_now);
}

void frames_close_at_exit(struct thread *thread, const struct moment *end)
{
    while (thread->depth) {
        const struct frame *frame = &thread->frames[thread->depth - 1];
        if (frame->kind == FRAME_REGION && frame->mode >= MODE_TIMED &&
            frame->epoch == frame->sums->epoch)
            frame->sums->unended++;
        frame_close(thread, thread->depth - 1, end, frame->kind >= FRAME_ROUTINE);
    }
}

void frames_recount(struct thread *thread)
{
    for (uint32_t name = timing_last(&timer.segment->name_count, TIMING_NAMES_MAX); name; name--)
        thread->open_frames[name] = 0;
    thread->stacked = 0;
    thread->mpi_depth = 0;
    thread->has_mpi_hook = false;
    for (const struct frame *frame = thread->frames; frame < thread->frames + thread->depth;
         frame++) {
        thread->open_frames[frame->name] += frame->mode >= MODE_TIMED;
        thread->stacked += frame->kind != FRAME_REGION;
        thread->mpi_depth += frame->role.role == ROLE_MPI;
        thread->has_mpi_hook |= frame->role.role == ROLE_MPI && frame->has_hook;
    }
}
