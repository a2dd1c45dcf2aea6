/* Only the arguments that count for this rank are read, since the others may be anything. */
#include "audit/timer/mpi_call.h"

/* The letters of the arguments for one direction. */
struct side {
    char buffer;
    char count;
    char counts;
    char type;
    char types;
};

#define SENDING ((struct side){'b', 'n', 'N', 't', 'T'})
#define RECEIVING ((struct side){'c', 'm', 'M', 'u', 'U'})

/* The bytes that are for one rank, or from it. */
static uint64_t block(const struct mpi_call *call, struct side side, int rank)
{
    uint64_t count = mpi_count(call, side.count);
    uint64_t counts = mpi_argument(call, side.counts);
    if (mpi_has(call, side.counts))
        count = call->has_large_counts ? ((const uint64_t *)counts)[rank]
                                       : ((const uint32_t *)counts)[rank];
    if (mpi_has(call, side.types))
        return mpi_bytes(count, mpi_handle_at(mpi_argument(call, side.types), (size_t)rank));
    return mpi_bytes(count, mpi_handle_of(mpi_argument(call, side.type)));
}

static uint64_t all_blocks(const struct mpi_call *call, struct side side, int size)
{
    if (!mpi_has(call, side.counts))
        return (uint64_t)size * block(call, side, 0);
    uint64_t bytes = 0;
    for (int rank = 0; rank < size; rank++)
        bytes += block(call, side, rank);
    return bytes;
}

/* With MPI_IN_PLACE, the arguments of the other side tell the size. */
static struct side given(const struct mpi_call *call, struct side side, struct side other)
{
    bool is_in_place = mpi_is_in_place(mpi_argument(call, side.buffer));
    return mpi_has(call, side.buffer) && is_in_place ? other : side;
}

struct collective mpi_collective(const struct mpi_call *call, struct communicator communicator)
{
    struct collective result = {.kind = call->function->collective, .root = NO_ROOT};
    if (mpi_has(call, 'r'))
        result.root = (uint32_t)mpi_argument(call, 'r');
    const int rank = communicator.rank;
    const int size = communicator.size;
    /* Where there is no root, each rank is as one. */
    bool is_root = result.root == NO_ROOT || result.root == (uint32_t)rank;
    switch (result.kind) {
    case COLLECTIVE_BARRIER:
        break;
    case COLLECTIVE_BCAST:
        *(is_root ? &result.sent : &result.received) = block(call, SENDING, rank);
        break;
    case COLLECTIVE_GATHER:
    case COLLECTIVE_GATHERV:
    case COLLECTIVE_ALLGATHER:
    case COLLECTIVE_ALLGATHERV:
        result.sent = block(call, given(call, SENDING, RECEIVING), rank);
        result.received = is_root ? all_blocks(call, RECEIVING, size) : 0;
        break;
    case COLLECTIVE_SCATTER:
    case COLLECTIVE_SCATTERV:
        result.sent = is_root ? all_blocks(call, SENDING, size) : 0;
        result.received = block(call, given(call, RECEIVING, SENDING), rank);
        break;
    case COLLECTIVE_ALLTOALL:
    case COLLECTIVE_ALLTOALLV:
    case COLLECTIVE_ALLTOALLW:
        result.sent = all_blocks(call, given(call, SENDING, RECEIVING), size);
        result.received = all_blocks(call, RECEIVING, size);
        break;
    case COLLECTIVE_REDUCE_SCATTER:
    case COLLECTIVE_REDUCE_SCATTER_BLOCK:
        result.sent = all_blocks(call, SENDING, size);
        result.received = block(call, SENDING, rank);
        break;
    default:
        result.sent = block(call, SENDING, rank);
        result.received = is_root ? result.sent : 0;
    }
    return result;
}
