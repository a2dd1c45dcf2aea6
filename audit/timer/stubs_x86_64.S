/* See stubs.h. The C code uses no vector or x87 register, so only the general ones are saved. */
#include <cet.h>

#include "audit/timer/stubs.h"

#define DWARF_RSP 7
#define DWARF_RIP 16
#define STUB_BELOW_STACK -24 /* struct call's `stub`, once the return address is dropped */

.macro save name
    push \name
    .cfi_adjust_cfa_offset 8
.endm

.macro restore name
    pop \name
    .cfi_adjust_cfa_offset -8
.endm

/* Builds a struct call below the return address, and passes it. It keeps the flags of the result. */
.macro call_with_registers function
.irp name, %r11, %r11, %r10, %rax, %r9, %r8, %rcx, %rdx, %rsi, %rdi, %rbp
    save \name
.endr
    .cfi_rel_offset %rbp, 0
    mov %rsp, %rbp
    .cfi_def_cfa_register %rbp
    lea 8(%rsp), %rdi
    and $-16, %rsp
    call \function
    cmp $ACTION_TAKE_RETURN, %eax
    leave
    .cfi_def_cfa %rsp, 88
    .cfi_restore %rbp
.irp name, %rdi, %rsi, %rdx, %rcx, %r8, %r9, %rax, %r10, %r11, %r11
    restore \name
.endr
.endm

    .text
    .globl timer_entry
    .hidden timer_entry
    .type timer_entry, @function
timer_entry:
    .cfi_startproc
    endbr64
    call_with_registers timer_enter
    je .Ltake_return
    ja .Lgive_back
    jmp *%r11
.Lgive_back: /* The stub's call has left an entry on the shadow stack, if there is one. */
    save %rax
    xor %eax, %eax
    rdsspq %rax
    test %rax, %rax
    jz 1f
    mov $1, %eax
    incsspq %rax
1:  restore %rax
    jmp *%r11
.Ltake_return: /* No signal overwrites the red zone. */
    add $8, %rsp
    .cfi_adjust_cfa_offset -8
    notrack jmp *STUB_BELOW_STACK(%rsp)
    .cfi_endproc
    .size timer_entry, . - timer_entry

    .type timer_exit, @function
timer_exit:
    .cfi_startproc
    .cfi_def_cfa_offset 0
    .cfi_register %rip, %r11
    save %r11
    .cfi_offset %rip, -8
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
    .type libcensus_timed_call, @function
timer_stubs:
libcensus_timed_call:
    .cfi_startproc
    .cfi_escape DW_CFA_val_expression, DWARF_RSP, 2, DW_OP_breg0 + DWARF_RSP, 0
    .cfi_escape DW_CFA_expression, DWARF_RIP, 11, DW_OP_breg0 + DWARF_RIP, 0, \
        DW_OP_const1s, 256 - STUB_SIZE, DW_OP_and, ADD_STUB_DISTANCE
.rept STUB_COUNT
1:  call *%r11
    mov 1b + STUB_DISTANCE(%rip), %r11
    jmp timer_exit
    int3
.endr
    .cfi_endproc
    .size libcensus_timed_call, . - libcensus_timed_call

    .section .note.GNU-stack, "", @progbits
