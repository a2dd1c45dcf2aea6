/* The functions of MPI whose arguments the timer reads. */
#pragma once

#include "audit/timer/state.h"

enum {
    MPI_ARGUMENTS_MAX = 12
};

enum mpi_action {
    MPI_INITIALIZES,
    MPI_FREES_COMMUNICATOR,
    MPI_EXCHANGES, /* it sends, receives, or does both */
    MPI_PROBES,
    MPI_COLLECTS,
    MPI_STARTS,
    MPI_COMPLETES,
    MPI_FREES_REQUEST,
};

/*
 * Its arguments have a letter each:
 *
 *     b, n, t   the buffer, count and type that are sent; N for a count for each rank, T for types
 *     c, m, u   the same for what is received; M and U
 *     d, g, s   the destination and tag of a send; the source of a receive
 *     r, C      the root and the communicator
 *     q, p      the request that it makes; a persistent one
 *     k, Q      the count of requests, and those that it takes; or a matched message
 *     h         the message that a probe has matched
 *     f, i, o   whether any has completed; the index of each; how many
 *     S         the status, or one for each request
 *     .         anything else
 */
struct mpi_function {
    char name[sizeof "Ireduce_scatter_block"];
    char arguments[MPI_ARGUMENTS_MAX + 1];
    uint8_t action;
    uint8_t collective;
};

/* By a function_role's variant. */
const struct mpi_function *mpi_function(uint8_t variant);
