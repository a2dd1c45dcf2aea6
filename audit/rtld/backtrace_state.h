/* What the files of backtraces share. */
#pragma once

#include <pthread.h>

#include "audit/base/sys.h"
#include "audit/record/stack_request.h"

enum {
    /* The program's own handlers may come to use these too. */
    MAIN_SIGNAL_STACK_SIZE = 16 << 20,
    SIGNAL_STACK_SIZE = 512 << 10,
    SPAWN_STACK_SIZE = 16 << 10,
};

typedef void signal_handler(int);
typedef signal_handler *signal_function(int, signal_handler *);
typedef int point_entry(const char *, size_t, const double *, const char *, size_t);

/* A request, and the stacks of the two processes that start its reader. */
struct reading {
    _Alignas(16) char stacks[2][SPAWN_STACK_SIZE];
    struct stack_request request;
};

struct backtrace_state {
    bool prints;
    bool notes_traps; /* for a trace */
    bool traps_floats;
    bool catches_term;
    unsigned long first_pid;
    uint64_t first_stderr;     /* see stderr_identity */
    unsigned long crashed_pid; /* a child of vfork shares this memory */
    point_entry *next_point_entry;
    char reader[SYS_PATH_MAX + sizeof STACK_READER_NAME];

    /* The C library's own. */
    int (*sigaction)(int, const struct sigaction *, struct sigaction *);
    signal_function *signal;
    signal_function *sysv_signal;
    int (*pthread_create)(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);
    int (*pthread_key_create)(pthread_key_t *, void (*)(void *));
    int (*pthread_setspecific)(pthread_key_t, const void *);
    pthread_key_t key_plus_one;

    /* Where the program's handler is to run once, or is of a trap that we note, ours stands in for
     * it. */
    struct sigaction stood_in_for[SIGSYS + 1];

    struct reading crash;
};

/* In memory of its own, since the page for the auditor's state is full. */
extern struct backtrace_state *backtrace_state;

/* Whether a backtrace is printed for this signal. */
bool handler_is_wanted(int signal);

/* Installs ours, if the signal has its default action. */
void handler_install(int signal);

bool handler_is_ours(signal_handler *handler);

/* Makes a handler of the program's run on the signal stack. */
void handler_move_to_signal_stack(int signal);

/* Tells one file from another. A program may have closed its stderr, and opened its data there. */
uint64_t stderr_identity(void);

/* Runs the reader on the request, and waits for it. Signals must be blocked. */
bool reader_run(struct reading *reading);
