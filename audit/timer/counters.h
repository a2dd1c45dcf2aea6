/* A thread's perf_event counters. */
#pragma once

#include "audit/timer/state.h"

/* It first closes those that an earlier thread has left in this state. */
RARE void counters_open(struct thread *thread);

/* False if they cannot be read now. */
bool counters_read(struct thread *thread, uint64_t *values);
