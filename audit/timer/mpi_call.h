/* The call of MPI that a thread is in, with the arguments that it was given. */
#pragma once

#include "audit/timer/mpi_functions.h"
#include "audit/timer/mpi_library.h"

enum {
    MPI_REQUESTS_AT_ONCE_MAX = 1 << 16,
    LETTERS = 128,
};

struct mpi_call {
    const struct mpi_function *function;
    bool has_large_counts;
    uint8_t places[LETTERS]; /* of the arguments, by their letters, from 1 */
    uint64_t arguments[1 + MPI_ARGUMENTS_MAX];
    size_t request_count;
    mpi_handle requests[MPI_REQUESTS_AT_ONCE_MAX]; /* MPI overwrites those that it completes */
    uint64_t statuses[MPI_REQUESTS_AT_ONCE_MAX * MPI_STATUS_SIZE_MAX / WORD_SIZE];
};

static inline bool mpi_has(const struct mpi_call *call, char letter)
{
    return call->places[(size_t)letter] != 0;
}

static inline uint64_t mpi_argument(const struct mpi_call *call, char letter)
{
    return call->arguments[call->places[(size_t)letter]];
}

static inline uint64_t mpi_count(const struct mpi_call *call, char letter)
{
    uint64_t count = mpi_argument(call, letter);
    return call->has_large_counts ? count : (uint32_t)count;
}

/* Its root, and the bytes that this rank gives and gets. */
struct collective mpi_collective(const struct mpi_call *call, struct communicator communicator);
