/* The regions and points of libcensus.h, and the routines of -finstrument-functions. */
#pragma once

#include "audit/timer/state.h"

void regions_reach(struct span name, struct span text);

/* These stand in for the C library's two empty functions. */
void routine_enter(uintptr_t routine, uintptr_t return_address);
void routine_exit(uintptr_t routine, uintptr_t return_address);
