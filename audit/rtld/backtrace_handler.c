/* The handler of fatal signals. It needs no heap, and little stack. */
#include <dirent.h>

#include "audit/base/crash_signals.h"
#include "audit/rtld/backtrace_state.h"
#include "audit/rtld/run.h"
#include "audit/rtld/timing.h"

#define KERNEL_SA_RESTORER 0x04000000

enum {
    SIGNAL_TO_STOP = 33, /* glibc keeps it for setuid, and so lets no thread block it */
    STOP_WAITS_MAX = 2000,
    STOP_WAIT_NANOSECONDS = 1000000,
    DIRECTORY_BUFFER_SIZE = 1024,
};

struct kernel_action {
    void *handler;
    unsigned long flags;
    void (*restorer)(void);
    uint64_t mask;
};

#ifdef __x86_64__
/* Calls rt_sigreturn. */
__attribute__((naked)) static void return_from_signal(void)
{
    __asm__("movq $15, %rax; syscall");
}
#endif

RARE static void set_action(int signal, void *handler)
{
    struct kernel_action action = {handler, SA_SIGINFO | SA_ONSTACK, NULL, UINT64_MAX};
#ifdef __x86_64__
    action.flags |= KERNEL_SA_RESTORER;
    action.restorer = return_from_signal;
#endif
    SYS_CALL(SYS_rt_sigaction, signal, &action, NULL, sizeof action.mask);
}

RARE static struct kernel_action action_of(int signal)
{
    struct kernel_action action = {SIG_ERR, 0, NULL, 0};
    SYS_CALL(SYS_rt_sigaction, signal, NULL, &action, sizeof action.mask);
    return action;
}

RARE static void wait_a_moment(void)
{
    SYS_CALL(SYS_nanosleep, &(struct timespec){.tv_nsec = STOP_WAIT_NANOSECONDS}, NULL);
}

/* The place of a thread in the request; NULL if it has none. */
RARE static struct requested_thread *place_of(uint64_t tid)
{
    struct stack_request *request = &backtrace_state->crash.request;
    uint32_t count = __atomic_load_n(&request->thread_count, __ATOMIC_ACQUIRE);
    for (uint32_t i = 0; i < count && i < STACK_REQUEST_THREADS_MAX; i++)
        if (request->threads[i].tid == tid)
            return &request->threads[i];
    return NULL;
}

/* The thread stays here until the process dies, so it can neither exit nor change its stack. */
RARE static void stay(int signal, siginfo_t *info, void *context)
{
    (void)signal;
    (void)info;
    struct requested_thread *place;
    while (!(place = place_of((uint64_t)SYS_CALL(SYS_gettid))))
        wait_a_moment();
    uintptr_t registers = (uintptr_t) & ((ucontext_t *)context)->uc_mcontext;
    __atomic_store_n(&place->registers, registers, __ATOMIC_RELEASE);
    for (;;)
        SYS_CALL(SYS_ppoll, NULL, 0, NULL, NULL);
}

RARE static void stop_thread(struct stack_request *request, struct span name)
{
    uint64_t tid;
    if (!span_to_number(name, &tid) || place_of(tid))
        return;
    if (request->thread_count < STACK_REQUEST_THREADS_MAX)
        request->threads[request->thread_count] = (struct requested_thread){tid, 0};
    __atomic_add_fetch(&request->thread_count, 1, __ATOMIC_RELEASE);
    SYS_CALL(SYS_tgkill, sys_getpid(), tid, SIGNAL_TO_STOP);
}

RARE static void stop_other_threads(struct stack_request *request)
{
    set_action(SIGNAL_TO_STOP, stay);
    int directory = sys_open("/proc/self/task", O_RDONLY | O_DIRECTORY, 0);
    _Alignas(struct dirent64) char buffer[DIRECTORY_BUFFER_SIZE];
    for (long size; (size = SYS_CALL(SYS_getdents64, directory, buffer, sizeof buffer)) > 0;) {
        for (long at = 0; at < size; at += ((struct dirent64 *)(buffer + at))->d_reclen)
            stop_thread(request, span_of(((struct dirent64 *)(buffer + at))->d_name));
    }
    sys_close(directory);

    unsigned waits = 0;
    for (uint32_t i = 0; i < request->thread_count && i < STACK_REQUEST_THREADS_MAX; i++)
        while (!__atomic_load_n(&request->threads[i].registers, __ATOMIC_ACQUIRE) &&
               SYS_CALL(SYS_tgkill, sys_getpid(), request->threads[i].tid, 0) == 0 &&
               waits++ < STOP_WAITS_MAX)
            wait_a_moment();
}

/* A forked child is no run of its own. */
RARE static void offer_record(struct stack_request *request)
{
    bool is_run = sys_getpid() == backtrace_state->first_pid && signal_is_crash(request->signal);
    struct span spool = is_run ? run_spool() : NO_SPAN;
    request->spool_size = (uint32_t)(span_copy(request->spool, spool) - request->spool);
    request->record_size =
        (uint32_t)run_begin_record(request->record, sizeof request->record, RECORD_CRASH).size;
}

RARE static void print_crash(const siginfo_t *info, ucontext_t *context)
{
    struct stack_request *request = &backtrace_state->crash.request;
    request->signal = info->si_signo;
    request->signal_code = info->si_code;
    request->fault_address = (uintptr_t)info->si_addr;
    request->threads[0] =
        (struct requested_thread){SYS_CALL(SYS_gettid), (uintptr_t)&context->uc_mcontext};
    __atomic_store_n(&request->thread_count, 1, __ATOMIC_RELEASE);
    stop_other_threads(request);
    offer_record(request);
    SYS_CALL(SYS_prctl, PR_SET_PTRACER, sys_getpid()); /* so that the reader may open the vDSO */
    struct span excuse = SPAN("libcensus: the process got a fatal signal, but its stacks cannot "
                              "be read here\n");
    if (!reader_run(&backtrace_state->crash) && stderr_identity() == backtrace_state->first_stderr)
        SYS_CALL(SYS_write, 2, excuse.data, excuse.size);
}

RARE static void on_fatal_signal(int signal, siginfo_t *info, void *given)
{
    ucontext_t *context = given;
    unsigned long pid = sys_getpid();
    if (signal == SIGFPE)
        timing_note_trap(info, context);
    if (__atomic_exchange_n(&backtrace_state->crashed_pid, pid, __ATOMIC_ACQ_REL) == pid)
        stay(signal, info, context);
    /* A wrapper such as timeout forbids its core, and then imitates the death of its child. */
    if (backtrace_state->prints && SYS_CALL(SYS_prctl, PR_GET_DUMPABLE) == 1)
        print_crash(info, context);

    /* It comes again once this handler has returned, so a core shows the place of the fault. */
    set_action(signal, SIG_DFL);
    *(uint64_t *)(void *)&context->uc_sigmask = ~(UINT64_C(1) << (signal - 1));
    if (SYS_CALL(SYS_rt_tgsigqueueinfo, pid, SYS_CALL(SYS_gettid), signal, info) != 0)
        SYS_CALL(SYS_tgkill, pid, SYS_CALL(SYS_gettid), signal);
}

/* The signals that would leave a core. */
RARE bool handler_is_wanted(int signal)
{
    if (!backtrace_state->prints)
        return signal == SIGFPE;
    return signal_is_crash(signal) || signal == SIGQUIT || signal == SIGXCPU || signal == SIGXFSZ ||
           (signal == SIGTERM && backtrace_state->catches_term);
}

RARE void handler_install(int signal)
{
    if (action_of(signal).handler == SIG_DFL)
        set_action(signal, on_fatal_signal);
}

RARE bool handler_is_ours(signal_handler *handler)
{
    return (void *)handler == (void *)on_fatal_signal;
}

RARE void handler_move_to_signal_stack(int signal)
{
    struct kernel_action action = action_of(signal);
    action.flags |= SA_ONSTACK;
    if (action.handler != SIG_ERR)
        SYS_CALL(SYS_rt_sigaction, signal, &action, NULL, sizeof action.mask);
}
