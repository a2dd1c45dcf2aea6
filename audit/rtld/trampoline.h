/*
 * Counts calls exactly. A function's trampoline adds one to its counter in the calling thread's
 * shard, and jumps on with the stack, the return address and every argument as they were. The
 * function's number stays in r11 or x17, for the timer.
 */
#pragma once

#include "audit/base/span.h"

/* Maps the code and the counters, which forked children share. False if it may not. */
RARE bool trampolines_prepare(void);

/* The code that counts a call under this number, and then goes to `address`. */
RARE uintptr_t trampoline_to(uintptr_t address, uint32_t number);

/* The code of all numbers, each of one size. */
struct span trampoline_entrances(void);

bool trampoline_is_at(uintptr_t address);

RARE uint64_t trampoline_calls(uint32_t number);
