/*
 * What the auditor asks of the timer, a library that it adds to a program for `libcensus run`.
 * The timer needs no relocation before `start`, so it can be called as soon as it is mapped.
 */
#pragma once

#include "audit/record/timing.h"

#define TIMER_NAME "libcensus-timer.so" /* in lib/libcensus */
#define TIMER_OPEN "libcensus_timer_open"

/* A library with one of these has its whole table of symbols shown to `note_symbol`. */
#define TIMER_MPI_SYMBOLS "PMPI_Init", "mpi_init_", "mpi_init_f08_"
#define TIMER_RUNTIME_SYMBOLS "malloc", "_Znwm"

enum timer_interest {
    TIMER_IGNORES,
    TIMER_WATCHES, /* for its own ends; the user has not named it */
    TIMER_MEASURES,
};

struct symbol_wish {
    uintptr_t replacement; /* the timer's own function, to which the symbol is to lead */
    bool is_always_bound;  /* all its uses are to pass the trampoline, also those without a PLT */
};

struct timer_interface {
    uintptr_t entry; /* where a trampoline is to go, with the function's number */

    /* The directory is for a relative path, and else empty. */
    void (*note_object)(struct span path, struct span directory, struct timing_object object);
    struct symbol_wish (*note_symbol)(struct span symbol, uintptr_t address);
    enum timer_interest (*interest_in)(struct span symbol, uintptr_t address); /* or 0 */

    /* Whether the user has named it, and calls that pass by the PLT may go unseen. */
    bool (*may_miss)(struct span symbol);
    /* The program has the address of such a function, so it may call it unseen. */
    void (*note_pointer)(struct span symbol);

    /* False if its calls are not to go to `entry`. */
    bool (*bind)(uint32_t number, struct span symbol, uintptr_t address);

    /* Call once all is relocated, and before any of the program's code runs. */
    void (*start)(struct span trampolines);

    /* A point of libcensus.h, with the blanks taken off both texts. */
    void (*reach)(struct span name, struct span text);
    void (*note_trap)(int code, uintptr_t address);

    /* The process exits. After that, each function's times can be taken once, in nanoseconds. */
    void (*finish)(void);
    struct call_times (*take_times)(uint32_t number);
};

/* False if the recorder with this socket cannot be reached. */
typedef bool timer_open_function(struct timer_interface *interface, uint32_t version,
                                 struct span socket_name);
