/* See stubs.h. The C code uses no vector register, nor x18, so only the others are saved. */
#include "audit/timer/stubs.h"

#define DWARF_X30 30
#define DWARF_SP 31
#define CALL_SIZE 144
#define BTI_C hint 34
#define BTI_J hint 36

/* x30 points into the stub throughout. Its top bits may hold a signature. */
#define RETURN_ADDRESS_IN_TABLE                                                                   \
    .cfi_escape DW_CFA_expression, DWARF_X30, 18, DW_OP_breg0 + DWARF_X30, 0, DW_OP_const8u,      \
        256 - STUB_SIZE, 0xff, 0xff, 0xff, 0xff, 0xff, 0, 0, DW_OP_and, ADD_STUB_DISTANCE

.macro for_registers action
    \action x0, x1, [sp, 0]
    \action x2, x3, [sp, 16]
    \action x4, x5, [sp, 32]
    \action x6, x7, [sp, 48]
    \action x8, x9, [sp, 64]
    \action x10, x11, [sp, 80]
    \action x12, x13, [sp, 96]
    \action x14, x15, [sp, 112]
    \action x17, x30, [sp, 128]
.endm

/* Builds a struct call, and passes it. The result is in w16. */
.macro call_with_registers function
    sub sp, sp, CALL_SIZE
    .cfi_def_cfa_offset CALL_SIZE
    for_registers stp
    .cfi_offset x30, -8
    mov x0, sp
    bl \function
    mov w16, w0
    for_registers ldp
    .cfi_restore x30
    add sp, sp, CALL_SIZE
    .cfi_def_cfa_offset 0
.endm

    .text
    .globl timer_entry
    .hidden timer_entry
    .type timer_entry, %function
timer_entry:
    .cfi_startproc
    BTI_C
    call_with_registers timer_enter
    cmp w16, ACTION_TAKE_RETURN
    b.eq 1f
    br x17
1:  br x30
    .cfi_endproc
    .size timer_entry, . - timer_entry

    .type timer_exit, %function
timer_exit:
    .cfi_startproc
    RETURN_ADDRESS_IN_TABLE
    and x16, x30, -STUB_SIZE
    add x16, x16, STUB_DISTANCE
    ldr x30, [x16]
    .cfi_restore x30
    call_with_registers timer_leave
    ret
    .cfi_endproc
    .size timer_exit, . - timer_exit

/*
 * A stub takes no stack. But libgcc tells frames apart by their CFA, so this one claims a word, and
 * has a rule that gives the caller's stack pointer.
 */
    .section .stubs, "ax"
    .balign STUB_SIZE
    .globl timer_stubs
    .hidden timer_stubs
    .type libcensus_timed_call, %function
timer_stubs:
libcensus_timed_call:
    .cfi_startproc
    .cfi_def_cfa_offset 8
    .cfi_escape DW_CFA_val_expression, DWARF_SP, 2, DW_OP_breg0 + DWARF_SP, 0
    RETURN_ADDRESS_IN_TABLE
.rept STUB_COUNT
    BTI_J
    blr x17
    adr x30, .
    b timer_exit
.endr
    .cfi_endproc
    .size libcensus_timed_call, . - libcensus_timed_call

/* GNU_PROPERTY_AARCH64_FEATURE_1_AND, with BTI and PAC. */
    .section .note.gnu.property, "a"
    .balign 8
    .long 4, 16, 5
    .asciz "GNU"
    .long 0xc0000000, 4, 3, 0

    .section .note.GNU-stack, "", %progbits
