/* Open MPI and MPICH, without their headers. Only call these with handles that MPI has accepted. */
#pragma once

#include "audit/timer/state.h"

enum {
    MPI_STATUS_SIZE_MAX = 24
};

/* An int in MPICH, and a pointer in Open MPI. */
typedef uint64_t mpi_handle;

struct mpi_status {
    int source; /* negative for MPI_PROC_NULL */
    int tag;
    uint64_t bytes;
    bool is_cancelled;
};

struct communicator {
    uint32_t number; /* 0 if it joins two groups, or there is no room for it */
    int rank;
    int size;
};

bool mpi_is_known(void);

/* From a register, whose upper half may be anything. */
mpi_handle mpi_handle_of(uint64_t argument);
mpi_handle mpi_handle_at(uint64_t array, size_t index);

bool mpi_is_status_ignored(uint64_t argument);
bool mpi_is_any_source(int source);
bool mpi_is_in_place(uint64_t buffer);
struct mpi_status mpi_status_at(uint64_t array, size_t index);

uint64_t mpi_bytes(uint64_t count, mpi_handle type);

/* Tells the recorder this process's rank. */
void mpi_note_world(void);

struct communicator mpi_communicator(mpi_handle handle);
void mpi_forget_communicator(mpi_handle handle);
