/* The wrapper's two children, and the signals that it passes on to them. */
#pragma once

#include <stdbool.h>

/*
 * Runs a program to its end, with `output` as its stdout unless that is negative, and forwards
 * signals to it. False if it could not be started; else `status` is as from waitpid.
 */
bool child_run_program(const char *path, char *const *arguments, int output, int *status);

/* Calls `work` in a silent child, for a limited time. Nothing that happens there is reported. */
void child_run_contained(void (*work)(const void *), const void *context);

/* Ends this process as a child with this status ended. */
_Noreturn void child_exit_like(int status);
