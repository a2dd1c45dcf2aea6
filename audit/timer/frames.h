/*
 * The calls and regions that are open in a thread, and the sums that they add to. The program's
 * flow never depends on these: where they are wrong, a call is only counted.
 */
#pragma once

#include "audit/timer/state.h"

/* The time of an end, and the counters then. */
struct moment {
    uint64_t ticks;
    bool has_counters;
    uint64_t counters[TIMING_COUNTERS_MAX];
};

void moment_take(struct moment *moment, struct thread *thread);

/* The name to which a call would now belong. */
static inline uint32_t frames_caller(const struct thread *thread)
{
    return thread->depth ? thread->frames[thread->depth - 1].as_caller : 0;
}

/* Where a call from this address would now be counted. It holds until the next such question. */
const struct own_site *own_site_of(struct thread *thread, uintptr_t address, uint32_t name);

/* `sums` may be NULL. */
void count_call(struct timing_sums *sums, uint32_t name);

/* The next frame, with only these members set; NULL if there is no room. It is not yet open. */
struct frame *frame_prepare(struct thread *thread, enum frame_kind kind, uint32_t name,
                            uint32_t site, uintptr_t stack);

/* Opens that frame, and starts its clock. It is timed only if it has sums. */
void frame_open(struct thread *thread, struct frame *frame, enum timing_mode mode,
                struct timing_sums *sums);

/* The frame need not be the innermost. Without `is_timed`, its true end is unknown. */
void frame_close(struct thread *thread, uint32_t index, const struct moment *end, bool is_timed);

/* Closes the calls and routines from this index on. Regions stay, since only their ends end them.
 */
void frames_unwind(struct thread *thread, uint32_t index, const struct moment *end, bool is_timed);

RARE void frames_unwind_now(struct thread *thread, uint32_t index, bool is_timed);

/* Closes the calls and routines that lie below this place on the stack, and so were left unseen. */
void frames_close_left(struct thread *thread, uintptr_t stack, bool were_left_just_now);

/* A call that is still open may have been left long ago, so it gets no time. */
RARE void frames_close_at_exit(struct thread *thread, const struct moment *end);

/* Makes the thread's counts agree with its frames. */
RARE void frames_recount(struct thread *thread);
