/*
 * Stands in for a few functions of the C library, so that the program cannot see our handler, and
 * each thread has a stack for signals.
 */
#include "audit/rtld/backtrace.h"
#include "audit/rtld/backtrace_state.h"
#include "audit/rtld/image.h"
#include "audit/rtld/timing.h"

/* The kernel may have restored the default action. The program's handler will then raise the signal
 * again. */
RARE static void stand_in(int signal, siginfo_t *info, void *context)
{
    handler_install(signal);
    if (signal == SIGFPE)
        timing_note_trap(info, context);
    backtrace_state->stood_in_for[signal].sa_sigaction(signal, info, context);
}

/* Call after each change of a signal's action. */
RARE static void follow_action(int signal)
{
    struct sigaction action;
    handler_install(signal);
    if (!backtrace_state->sigaction || backtrace_state->sigaction(signal, NULL, &action) != 0 ||
        action.sa_handler == SIG_IGN || handler_is_ours(action.sa_handler))
        return;
    if (!(action.sa_flags & SA_RESETHAND) && !(signal == SIGFPE && backtrace_state->notes_traps))
        return;
    backtrace_state->stood_in_for[signal] = action;
    action.sa_flags |= SA_SIGINFO;
    action.sa_sigaction = stand_in;
    backtrace_state->sigaction(signal, &action, NULL);
}

/* What the program takes a handler to be. Many runtimes install theirs only over the default. */
RARE static signal_handler *as_seen(int signal, signal_handler *handler)
{
    if ((void *)handler == (void *)stand_in)
        return backtrace_state->stood_in_for[signal].sa_handler;
    return handler_is_ours(handler) ? SIG_DFL : handler;
}

RARE static int own_sigaction(int signal, const struct sigaction *action, struct sigaction *old)
{
    int result = backtrace_state->sigaction(signal, action, old);
    if (result != 0 || !handler_is_wanted(signal))
        return result;
    if (old && handler_is_ours(old->sa_handler))
        *old = (struct sigaction){.sa_handler = SIG_DFL};
    if (old && old->sa_sigaction == stand_in)
        *old = backtrace_state->stood_in_for[signal];
    if (action)
        follow_action(signal);
    return result;
}

/*
 * gfortran's handler restores the default action, and raises the signal again. After a stack
 * overflow it can run only on the signal stack.
 */
RARE static signal_handler *call_signal(signal_function *real, int signal, signal_handler *handler)
{
    signal_handler *old = real(signal, handler);
    if (old == SIG_ERR || !handler_is_wanted(signal))
        return old;
    if (signal == SIGSEGV)
        handler_move_to_signal_stack(signal);
    old = as_seen(signal, old);
    follow_action(signal);
    return old;
}

RARE static signal_handler *own_signal(int signal, signal_handler *handler)
{
    return call_signal(backtrace_state->signal, signal, handler);
}

RARE static signal_handler *own_sysv_signal(int signal, signal_handler *handler)
{
    return call_signal(backtrace_state->sysv_signal, signal, handler);
}

/* It stands at the low end of the new thread's signal stack. */
struct thread_start {
    void *(*function)(void *);
    void *argument;
};

RARE static void free_signal_stack(void *memory)
{
    stack_t stack = {0};
    SYS_CALL(SYS_sigaltstack, NULL, &stack);
    const stack_t none = {.ss_flags = SS_DISABLE};
    if (stack.ss_sp != memory || SYS_CALL(SYS_sigaltstack, &none, NULL) == 0)
        sys_unmap(memory, SIGNAL_STACK_SIZE);
}

/* In a function of its own, so that start_thread can end in a jump and leave no frame. */
RARE __attribute__((noinline)) static void adopt_signal_stack(void *memory)
{
    stack_t stack = {.ss_sp = memory, .ss_size = SIGNAL_STACK_SIZE};
    if (backtrace_state->pthread_setspecific(backtrace_state->key_plus_one - 1, memory) == 0)
        SYS_CALL(SYS_sigaltstack, &stack, NULL);
    else
        sys_unmap(memory, SIGNAL_STACK_SIZE);
}

RARE static void *start_thread(void *memory)
{
    void *(*function)(void *) = ((struct thread_start *)memory)->function;
    void *argument = ((struct thread_start *)memory)->argument;
    adopt_signal_stack(memory);
    return function(argument);
}

/* Two threads may each make a key. Either will do. */
RARE static bool has_key(void)
{
    struct backtrace_state *state = backtrace_state;
    pthread_key_t key;
    if (!state->key_plus_one && state->pthread_key_create && state->pthread_setspecific &&
        state->pthread_key_create(&key, free_signal_stack) == 0)
        state->key_plus_one = key + 1;
    return state->key_plus_one != 0;
}

RARE static int own_pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                                   void *(*function)(void *), void *argument)
{
    struct thread_start *start = has_key() ? sys_map(SIGNAL_STACK_SIZE) : NULL;
    if (start) {
        *start = (struct thread_start){function, argument};
        if (backtrace_state->pthread_create(thread, attributes, start_thread, start) == 0)
            return 0;
        sys_unmap(start, SIGNAL_STACK_SIZE);
    }
    return backtrace_state->pthread_create(thread, attributes, function, argument);
}

/*
 * Makes every name and version of a function lead to ours. The loader then binds all callers to
 * that, also those that la_symbind does not hear of.
 */
RARE static void redirect(const struct image *image, const ElfW(Sym) * function, void *own)
{
    size_t count;
    ElfW(Sym) *symbols = image_open_symbols(image, &count);
    ElfW(Addr) value = function->st_value;
    for (size_t i = 0; i < count; i++)
        if (symbols[i].st_value == value && ELF64_ST_TYPE(symbols[i].st_info) == STT_FUNC)
            symbols[i].st_value = (uintptr_t)own - image->map->l_addr;
    if (symbols)
        image_lock(image, symbols);
}

/* Keeps the address of a function in `real`, unless that is known. With `own`, it is replaced. */
RARE static void take_over(const struct image *image, const char *name, void *real, void *own)
{
    const ElfW(Sym) *function = image_symbol(image, name);
    if (!function || ELF64_ST_TYPE(function->st_info) != STT_FUNC)
        return;
    uintptr_t address;
    __builtin_memcpy(&address, real, sizeof address);
    if (!address)
        address = image->map->l_addr + function->st_value;
    __builtin_memcpy(real, &address, sizeof address);
    if (own)
        redirect(image, function, own);
}

void backtrace_note_object(const struct link_map *map)
{
    struct span name = span_basename(span_of(map->l_name));
    if (!span_equals(name, SPAN("libc.so.6")) && !span_equals(name, SPAN("libpthread.so.0")))
        return;
    struct backtrace_state *state = backtrace_state;
    struct image image = image_of(map);
    take_over(&image, "sigaction", &state->sigaction, own_sigaction);
    take_over(&image, "signal", &state->signal, own_signal);
    take_over(&image, "sysv_signal", &state->sysv_signal, own_sysv_signal);
    if (!state->prints)
        return;
    take_over(&image, "pthread_key_create", &state->pthread_key_create, NULL);
    take_over(&image, "pthread_setspecific", &state->pthread_setspecific, NULL);
    take_over(&image, "pthread_create", &state->pthread_create, own_pthread_create);
}
