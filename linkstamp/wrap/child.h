/*
 * The wrapper's two children: the linker, and a silent worker that does all that could go wrong.
 * The worker starts beside the linker, so that the user waits only for what needs the output.
 */
#pragma once

#include <signal.h>
#include <stdbool.h>

struct children {
    pid_t linker;
    pid_t worker;
    int news; /* carries the linker's status to the worker */
    sigset_t awaited;
    sigset_t old_mask;
    struct sigaction old_child_action;
};

/* `news` can be read once the linker has ended. */
typedef bool worker_function(void *context, int news);

/* `output` becomes its stdout unless that is negative. False if it could not be started. */
bool children_start_linker(struct children *children, const char *path, char *const *arguments,
                           int output);

/* Nothing that happens in the worker reaches the user. */
void children_start_worker(struct children *children, worker_function *work, void *context);

/* In the worker: waits for the linker's status. */
int children_await_news(int news);

/* Passes signals on to the linker until it ends. The status is as from waitpid. */
int children_wait_for_linker(struct children *children);

/* For a limited time, or until a signal. True if the worker's function returned true. */
bool children_wait_for_worker(struct children *children);

/* A worker with no linker beside it. */
void child_run_contained(worker_function *work, void *context);

/* Ends this process as a child with this status ended, or by a signal that came meanwhile. */
_Noreturn void children_exit_like(const struct children *children, int status);

/* Moves a descriptor past stdin, stdout and stderr, one of which may have been free. */
int descriptor_set_aside(int fd, bool is_inherited);
