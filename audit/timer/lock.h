/* A lock for the tables of MPI, whose functions no signal's handler may call. */
#pragma once

#include "audit/base/atomic.h"
#include "audit/base/sys.h"

static inline void lock_take(bool *lock)
{
    while (EXCHANGE(*lock, true))
        SYS_CALL(SYS_sched_yield);
}

static inline void lock_release(bool *lock)
{
    STORE(*lock, false);
}
