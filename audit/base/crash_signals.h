/* The signals with which a program's own fault ends it. A time limit or a cancel sends none. */
#pragma once

#include <signal.h>
#include <stdbool.h>

/* census_private.is_crash has the same list. */
static inline bool signal_is_crash(int signal)
{
    return signal == SIGSEGV || signal == SIGBUS || signal == SIGILL || signal == SIGFPE ||
           signal == SIGABRT || signal == SIGTRAP || signal == SIGSYS;
}
