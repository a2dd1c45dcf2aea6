#include "schema/libcensus/inspect/stacks/signal_text.h"

#include <inttypes.h>

#include "linkstamp/base/memory.h"

enum {
    OVERFLOW_DISTANCE_MAX = 64 << 10 /* between the stack pointer and the fault */
};

static const struct {
    int signal;
    int code; /* 0 for any */
    const char *name;
    const char *cause;
} meanings[] = {
    {SIGFPE, FPE_INTDIV, "SIGFPE", "integer division by zero"},
    {SIGFPE, FPE_FLTDIV, "SIGFPE", "floating-point division by zero"},
    {SIGFPE, FPE_FLTOVF, "SIGFPE", "floating-point overflow"},
    {SIGFPE, FPE_FLTINV, "SIGFPE", "invalid floating-point operation"},
    {SIGFPE, 0, "SIGFPE", "arithmetic exception"},
    {SIGSEGV, 0, "SIGSEGV", "segmentation fault"},
    {SIGBUS, 0, "SIGBUS", "bus error"},
    {SIGILL, 0, "SIGILL", "illegal instruction"},
    {SIGABRT, 0, "SIGABRT", "aborted"},
    {SIGTRAP, 0, "SIGTRAP", "trap"},
    {SIGSYS, 0, "SIGSYS", "forbidden system call"},
    {SIGQUIT, 0, "SIGQUIT", "quit"},
    {SIGTERM, 0, "SIGTERM", "terminated"},
    {SIGXCPU, 0, "SIGXCPU", "limit on CPU time"},
    {SIGXFSZ, 0, "SIGXFSZ", "limit on file size"},
};

char *signal_text(const struct stack_request *request, uint64_t stack_pointer)
{
    bool is_fault =
        request->signal == SIGSEGV && request->signal_code > 0 && request->signal_code != SI_KERNEL;
    if (is_fault &&
        llabs((int64_t)(request->fault_address - stack_pointer)) < OVERFLOW_DISTANCE_MAX)
        return format("SIGSEGV (probably a stack overflow)");
    if (is_fault)
        return format("SIGSEGV (segmentation fault at 0x%" PRIx64 ")", request->fault_address);
    for (size_t i = 0; i < COUNT_OF(meanings); i++)
        if (meanings[i].signal == request->signal &&
            (!meanings[i].code || meanings[i].code == request->signal_code))
            return format("%s (%s)", meanings[i].name, meanings[i].cause);
    return format("signal %d", request->signal);
}
