/* A thread's registers and the top of its stack, at one instant. Start from all zero. */
#pragma once

#include <sys/types.h>
#include <sys/ucontext.h>

#include "linkstamp/base/error.h"
#include "linkstamp/base/memory.h"

/* Registers go by their DWARF numbers. */
#ifdef __x86_64__
enum {
    REGISTER_COUNT = 16,
    REGISTER_SP = 7,
};
#else
enum {
    REGISTER_COUNT = 32,
    REGISTER_LINK = 30,
    REGISTER_SP = 31,
};
#endif

struct snapshot {
    uint64_t pc;
    uint64_t registers[REGISTER_COUNT];
    bool has_all_registers; /* else only the stack pointer */
    bool is_in_transfer;    /* blocked in a call that a stop would cut short */
    uint64_t stack_address;
    size_t stack_size;
    char *stack;
};

/* `memory` is a descriptor of /proc/PID/mem. */

/* Of a thread that is blocked in the kernel, without stopping it. False if it is not. */
bool snapshot_take_blocked(struct snapshot *snapshot, pid_t tid, int memory);

/* Stops the thread for as long as the copy takes. It goes on whatever happens to this process. */
bool snapshot_take_stopped(struct snapshot *snapshot, pid_t tid, int memory, struct error *error);

/* Of a thread that waits in a signal's handler. It copies no stack. */
void snapshot_of_context(struct snapshot *snapshot, const mcontext_t *context);

void snapshot_release(struct snapshot *snapshot);
