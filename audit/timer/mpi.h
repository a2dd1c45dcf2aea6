/* The names of MPI's functions; and for a trace, their messages. */
#pragma once

#include "audit/timer/state.h"

enum {
    MPI_NAME_SIZE_MAX = 64
};

/*
 * For PMPI_Send, mpi_send_ and mpi_send_f08_ alike, writes MPI_Send to the buffer and returns it.
 * Empty for a symbol that is not of MPI, and then the role is not set.
 */
struct span mpi_describe(struct span symbol, char *buffer, struct function_role *role);

/* Learns where the functions are that the timer calls itself. */
void mpi_note_symbol(struct span symbol, uintptr_t address);

/* False if the return is not needed. It may put a status in the place of MPI_STATUS_IGNORE. */
bool mpi_begin(struct thread *thread, struct frame *frame, struct call *call);
void mpi_end(struct thread *thread, const struct frame *frame, int result, uint64_t now);
