/*
 * How the timer takes over a return. Each call site has a stub of its own. The entry drops the
 * caller's return address, and the stub calls the function, which puts its own in the same place.
 * So the stack is laid out as ever, and every return matches a call, as a shadow stack demands.
 *
 * The caller's return address stands in a table, at a fixed distance from the stub. The stubs'
 * frame information says so to every unwinder. Nothing that a return needs belongs to one call or
 * thread, so exceptions, longjmp, coroutines and a second return cannot lead it astray.
 *
 * This file is for assembly too. layout.ld checks the distance.
 */
#pragma once

#define STUB_COUNT 65536
#define STUB_SIZE 16
#define STUB_DISTANCE 0x200000

/* The results of timer_enter. */
#define ACTION_GO_ON 0
#define ACTION_TAKE_RETURN 1
#define ACTION_GIVE_BACK 2 /* the return of the function that has jumped to this one */

#ifdef __ASSEMBLER__

/* From the DWARF standard. */
#define DW_CFA_expression 0x10
#define DW_CFA_val_expression 0x16
#define DW_OP_const1s 0x09
#define DW_OP_const4u 0x0c
#define DW_OP_const8u 0x0e
#define DW_OP_and 0x1a
#define DW_OP_plus 0x22
#define DW_OP_breg0 0x70

/* Six bytes, which turn the address of a stub into that of its place in the table. */
#define ADD_STUB_DISTANCE DW_OP_const4u, 0, 0, (STUB_DISTANCE >> 16), 0, DW_OP_plus

#else

#include "audit/base/span.h"

/* The registers as the entry has saved them, and the stack above those. */
struct call {
#ifdef __x86_64__
    uint64_t registers[6];
    uint64_t rax;
    uint64_t r10;
    uintptr_t stub;
#else
    uint64_t registers[8];
    uint64_t temporaries[8];
#endif
    uintptr_t target; /* the function's number; timer_enter puts its address here */
    uintptr_t return_address;
    uint64_t stack[];
};

struct stub {
    char code[STUB_SIZE];
};

struct stub_return {
    _Alignas(STUB_SIZE) uintptr_t address;
};

extern const struct stub timer_stubs[STUB_COUNT] __attribute__((visibility("hidden")));
extern struct stub_return timer_returns[STUB_COUNT] __attribute__((visibility("hidden")));
void timer_entry(void) __attribute__((visibility("hidden")));

/* The assembly calls these two. */
int timer_enter(struct call *call);
void timer_leave(const struct call *call);

static inline uint64_t *call_argument(struct call *call, size_t index)
{
    const size_t in_registers = COUNT_OF(call->registers);
    return index < in_registers ? &call->registers[index] : &call->stack[index - in_registers];
}

static inline uint64_t call_result(const struct call *call)
{
#ifdef __x86_64__
    return call->rax;
#else
    return call->registers[0];
#endif
}

/* The site whose stub holds this address, or 0. */
static inline uint32_t stub_site(uintptr_t address)
{
    uintptr_t offset = address - (uintptr_t)timer_stubs;
    return offset < sizeof timer_stubs ? (uint32_t)(offset / STUB_SIZE) : 0;
}

static inline int call_take_return(struct call *call, uint32_t site)
{
    if (timer_returns[site].address != call->return_address) /* so that threads share the line */
        timer_returns[site].address = call->return_address;
#ifdef __x86_64__
    call->stub = (uintptr_t)&timer_stubs[site];
#else
    call->return_address = (uintptr_t)&timer_stubs[site];
#endif
    return ACTION_TAKE_RETURN;
}

#endif
