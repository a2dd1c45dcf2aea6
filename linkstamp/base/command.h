/* Runs another program to its end. */
#pragma once

#include "linkstamp/base/error.h"
#include "linkstamp/base/memory.h"

struct command {
    const char *program; /* NULL to search PATH for the first argument */
    const char *const *arguments;
    char *const *environment;      /* NULL for our own */
    bool (*prepare)(const void *); /* called in the child, if set; false is failure */
    const void *context;
};

/*
 * Returns its exit status; 127 if it could not start, or 128 plus the signal that ended it.
 * It reads /dev/null. Its stdout and stderr go to `*output`, which is the caller's to free.
 */
int command_run(const struct command *command, char **output);

/* A status from waitpid, as a shell would report it. */
int command_status_number(int status);

/*
 * Runs it with our streams, and passes on the signals that we are sent. `status` is as from
 * waitpid; also where it could not start, and then a shell's.
 */
bool command_run_in_foreground(char *const *arguments, int *status, struct error *error);

void forbid_core_dump(void);

/* Ends this process as a child with this status ended, but with no core of its own. */
_Noreturn void command_exit_like(int status);
