/* Gives each thread its own state, and a place in the shared memory. */
#pragma once

#include "audit/timer/state.h"

extern __thread struct thread *own_thread
    __attribute__((visibility("hidden"), tls_model("initial-exec")));

/* For a thread that is new, or that a fork has made. NULL if there is no room for it. */
RARE struct thread *thread_arrive(void);

/* The calling thread's state, until thread_release. NULL if it has none, or that is in use. */
static inline struct thread *thread_take(void)
{
    struct thread *thread = own_thread;
    if (!thread || thread->pid != *timer.pid)
        thread = thread_arrive();
    if (!thread || thread->is_busy)
        return NULL;
    thread->is_busy = true;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    return thread;
}

static inline void thread_release(struct thread *thread)
{
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    thread->is_busy = false;
}
