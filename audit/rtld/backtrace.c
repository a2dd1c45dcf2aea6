#include "audit/rtld/backtrace.h"

#include "audit/base/pattern.h"
#include "audit/rtld/backtrace_state.h"
#include "audit/rtld/process.h"

enum {
    KERNEL_FLAGS_MAX = 0xffff, /* of AT_FLAGS, as in libcensus.h */
};

bool backtrace_prepare(void)
{
    struct span words = span_of(environment_value(process.environment, SPAN(BACKTRACE_VARIABLE)));
    if (!words.size || pattern_list_matches(SPAN(BACKTRACE_OFF_WORDS), words))
        return false;
    struct backtrace_state *state = sys_map(sizeof *state);
    if (!state)
        return false;
    for (struct span word; pattern_next(&words, &word);) {
        state->prints |= !span_equals(word, SPAN(TRAPS_WORD));
        state->notes_traps |= span_equals(word, SPAN(TRAPS_WORD));
        state->traps_floats |= span_equals(word, SPAN("fpe"));
        state->catches_term |= span_equals(word, SPAN("term"));
    }
    state->first_pid = sys_getpid();
    state->first_stderr = stderr_identity();
    process_write_companion_path(state->reader, SPAN(STACK_READER_NAME));
    backtrace_state = state;
    return true;
}

/* Those that a callee keeps, which are all that unwinding needs. */
__attribute__((always_inline)) static inline void save_registers(mcontext_t *context)
{
#ifdef __x86_64__
    greg_t *saved = context->gregs;
    __asm__ volatile("mov %%rbx, %0; mov %%rbp, %1; mov %%r12, %2; mov %%r13, %3; mov %%r14, %4;"
                     "mov %%r15, %5; mov %%rsp, %6; lea 0(%%rip), %%rax; mov %%rax, %7"
                     : "=m"(saved[REG_RBX]), "=m"(saved[REG_RBP]), "=m"(saved[REG_R12]),
                       "=m"(saved[REG_R13]), "=m"(saved[REG_R14]), "=m"(saved[REG_R15]),
                       "=m"(saved[REG_RSP]), "=m"(saved[REG_RIP])
                     :
                     : "rax");
#else
    __asm__ volatile("stp x19, x20, [%0, 152]; stp x21, x22, [%0, 168]; stp x23, x24, [%0, 184];"
                     "stp x25, x26, [%0, 200]; stp x27, x28, [%0, 216]; stp x29, x30, [%0, 232];"
                     "mov x9, sp; adr x10, .; stp x9, x10, [%0, 248]"
                     :
                     : "r"(context->regs)
                     : "x9", "x10", "memory");
#endif
}

RARE __attribute__((noinline)) static bool print_own_stack(void)
{
    struct reading *reading = sys_map(sizeof *reading);
    if (!reading)
        return false;
    mcontext_t context = {0};
    save_registers(&context);
    struct stack_request *request = &reading->request;
    request->threads[0] = (struct requested_thread){SYS_CALL(SYS_gettid), (uintptr_t)&context};
    request->thread_count = 1;

    const uint64_t all = UINT64_MAX;
    uint64_t before;
    SYS_CALL(SYS_rt_sigprocmask, SIG_SETMASK, &all, &before, sizeof all);
    bool is_printed = reader_run(reading);
    SYS_CALL(SYS_rt_sigprocmask, SIG_SETMASK, &before, NULL, sizeof all);
    sys_unmap(reading, sizeof *reading);
    return is_printed;
}

/* As `reach` in points.c, to which it passes all other points. */
RARE __attribute__((aligned(16))) static int reach_point(const char *name, size_t name_size,
                                                         const double *number, const char *text,
                                                         size_t text_size)
{
    struct span own = SPAN(BACKTRACE_POINT);
    if (name_size >= own.size && span_equals((struct span){name, own.size}, own) &&
        (name_size == own.size || name[own.size] == '\0' || name[own.size] == ' '))
        return print_own_stack();
    point_entry *next = backtrace_state->next_point_entry;
    return next && next(name, name_size, number, text, text_size);
}

void backtrace_start(void)
{
    if (!backtrace_state->prints) {
        handler_install(SIGFPE);
        return;
    }
    stack_t stack = {.ss_sp = sys_map(MAIN_SIGNAL_STACK_SIZE), .ss_size = MAIN_SIGNAL_STACK_SIZE};
    if (stack.ss_sp)
        SYS_CALL(SYS_sigaltstack, &stack, NULL);
    for (int signal = 1; signal <= SIGSYS; signal++)
        if (handler_is_wanted(signal))
            handler_install(signal);

    ElfW(auxv_t) *entry = process_auxv_entry(AT_FLAGS);
    if (entry && entry->a_un.a_val > KERNEL_FLAGS_MAX)
        backtrace_state->next_point_entry = (point_entry *)entry->a_un.a_val;
    if (entry && (!entry->a_un.a_val || backtrace_state->next_point_entry))
        entry->a_un.a_val = (uintptr_t)reach_point;
}

/* On an invalid operation, a division by zero and an overflow. New threads inherit that. */
void backtrace_trap_floats(void)
{
    if (!backtrace_state->traps_floats)
        return;
#ifdef __x86_64__
    const uint32_t exceptions = 0x0d;
    const unsigned sse_mask_shift = 7;
    uint16_t x87;
    uint32_t sse;
    __asm__ volatile("fnclex; fnstcw %0; stmxcsr %1" : "=m"(x87), "=m"(sse));
    x87 &= (uint16_t)~exceptions;
    sse &= ~(exceptions | exceptions << sse_mask_shift);
    __asm__ volatile("fldcw %0; ldmxcsr %1" : : "m"(x87), "m"(sse));
#else
    const uint64_t traps = 0x700;
    uint64_t control;
    __asm__ volatile("mrs %0, fpcr" : "=r"(control));
    __asm__ volatile("msr fpcr, %0" : : "r"(control | traps));
#endif
}
