#include "audit/timer/events.h"

#include <linux/futex.h>
#include <signal.h>

#include "audit/timer/tables.h"

enum {
    BELL_WORDS = RING_WORDS / 4, /* so many are written between two rings of the bell */
    ROOM_FOR_SUMS = 32 << 20,
    WAIT_NANOSECONDS = 100000,
    PATIENCE_SECONDS = 30,
#ifdef __x86_64__
    FLAG_INVALID = 0x01,
    FLAG_DIVISION = 0x04,
    FLAG_OVERFLOW = 0x08,
#else
    FLAG_INVALID = 0x01,
    FLAG_DIVISION = 0x02,
    FLAG_OVERFLOW = 0x04,
#endif
};

void events_prepare(struct thread *thread)
{
    const size_t size = RING_WORDS * sizeof *thread->ring;
    struct timing_segment *segment = timer.segment;
    struct timing_thread *shared = thread->shared;
    thread->ring = NULL;
    thread->ring_room_end = 0;
    if (!segment->has_trace && !segment->has_allocations)
        return;
    if (!shared->ring && LOAD(segment->arena_end) < segment->size - ROOM_FOR_SUMS)
        STORE(shared->ring, arena_take(size));
    if (!shared->ring)
        STORE(shared->has_lost_events, true);
    if (shared->has_lost_events)
        return;
    thread->ring = timing_arena(segment, shared->ring, size);
    /* Or the ring's own page faults would be counted as the program's. */
    for (size_t i = 0; segment->counter_count && i < RING_WORDS; i += SYS_PATH_MAX / sizeof i)
        FETCH_ADD(thread->ring[i], 0);
}

static bool has_room(const struct timing_thread *shared)
{
    return shared->head + BELL_WORDS <= LOAD(shared->tail) + RING_WORDS;
}

static bool wait_for_room(struct timing_thread *shared)
{
    uint64_t start = ticks_now();
    uint64_t deadline = sys_clock(CLOCK_MONOTONIC) + PATIENCE_SECONDS * NANOSECONDS_PER_SECOND;
    while (!has_room(shared) && SYS_CALL(SYS_kill, timer.segment->recorder, 0) == 0 &&
           sys_clock(CLOCK_MONOTONIC) < deadline)
        SYS_CALL(SYS_nanosleep, &(struct timespec){.tv_nsec = WAIT_NANOSECONDS}, NULL);
    shared->waited += ticks_between(start, ticks_now());
    return has_room(shared);
}

RARE static bool make_room(struct thread *thread)
{
    struct timing_segment *segment = timer.segment;
    struct timing_thread *shared = thread->shared;
    if (LOAD(segment->has_trace_ended) && !segment->has_allocations)
        thread->ring = NULL;
    if (!thread->ring)
        return false;
    FETCH_ADD(segment->bell, 1);
    SYS_CALL(SYS_futex, &segment->bell, FUTEX_WAKE, 1);
    if (has_room(shared) || wait_for_room(shared)) {
        thread->ring_room_end = shared->head + BELL_WORDS;
        return true;
    }
    STORE(shared->has_lost_events, true);
    thread->ring = NULL;
    return false;
}

void event_put(struct thread *thread, enum event_kind kind, uint64_t ticks, uint32_t subject,
               const uint64_t *words, size_t word_count)
{
    uint64_t head = thread->shared->head;
    if (head + EVENT_HEADER_WORDS + word_count > thread->ring_room_end && !make_room(thread)) {
        thread->ring_room_end = 0;
        return;
    }
    uint64_t *ring = thread->ring;
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): without a ring, there is never room
    ring[head++ % RING_WORDS] = ticks;
    ring[head++ % RING_WORDS] = subject | (uint64_t)kind << 8 * sizeof subject |
                                word_count << 8 * (sizeof subject + sizeof(uint16_t));
    for (size_t i = 0; i < word_count; i++)
        ring[head++ % RING_WORDS] = words[i];
    STORE(thread->shared->head, head);
}

void events_put_float_flags(struct thread *thread, uint64_t ticks)
{
#ifdef __x86_64__
    uint32_t status;
    __asm__ volatile("stmxcsr %0" : "=m"(status));
#else
    uint64_t status;
    __asm__ volatile("mrs %0, fpsr" : "=r"(status));
#endif
    uint32_t raised = (uint32_t)status & ~thread->float_flags;
    thread->float_flags = (uint32_t)status;
    if (raised & FLAG_INVALID)
        event_put(thread, EVENT_FLOAT_FLAG, ticks, FPE_FLTINV, NULL, 0);
    if (raised & FLAG_DIVISION)
        event_put(thread, EVENT_FLOAT_FLAG, ticks, FPE_FLTDIV, NULL, 0);
    if (raised & FLAG_OVERFLOW)
        event_put(thread, EVENT_FLOAT_FLAG, ticks, FPE_FLTOVF, NULL, 0);
}
