#include "audit/timer/mpi_functions.h"

#include "audit/base/pattern.h"
#include "audit/timer/mpi.h"

/* With its twin that does not block. */
#define COLLECTIVE(name, twin, arguments, kind)              \
    {name, arguments, MPI_COLLECTS, COLLECTIVE_##kind},      \
    {                                                        \
        twin, arguments "q", MPI_COLLECTS, COLLECTIVE_##kind \
    }

/* In each of its modes: the plain one, the one that does not block, and the persistent one. */
#define SEND(name, twin)                                                     \
    {name, "bntdgC", MPI_EXCHANGES, 0}, {twin, "bntdgCq", MPI_EXCHANGES, 0}, \
    {                                                                        \
        name "_init", "bntdgCp", MPI_EXCHANGES, 0                            \
    }

static const struct mpi_function functions[] = {
    {"", "", 0, 0},
    {"Init", "", MPI_INITIALIZES, 0},
    {"Init_thread", "", MPI_INITIALIZES, 0},
    {"Comm_free", "C", MPI_FREES_COMMUNICATOR, 0},
    {"Comm_disconnect", "C", MPI_FREES_COMMUNICATOR, 0},
    SEND("Send", "Isend"),
    SEND("Bsend", "Ibsend"),
    SEND("Rsend", "Irsend"),
    SEND("Ssend", "Issend"),
    {"Recv", "...s.CS", MPI_EXCHANGES, 0},
    {"Irecv", "...s.Cq", MPI_EXCHANGES, 0},
    {"Recv_init", "...s.Cp", MPI_EXCHANGES, 0},
    {"Sendrecv", "bntdg...s.CS", MPI_EXCHANGES, 0},
    {"Sendrecv_replace", "bntdgs.CS", MPI_EXCHANGES, 0},
    {"Mprobe", "s.Ch", MPI_PROBES, 0},
    {"Improbe", "s.Cfh", MPI_PROBES, 0},
    {"Mrecv", "...QS", MPI_EXCHANGES, 0},
    {"Imrecv", "...Qq", MPI_EXCHANGES, 0},
    {"Start", "Q", MPI_STARTS, 0},
    {"Startall", "kQ", MPI_STARTS, 0},
    {"Wait", "QS", MPI_COMPLETES, 0},
    {"Test", "QfS", MPI_COMPLETES, 0},
    {"Waitall", "kQS", MPI_COMPLETES, 0},
    {"Testall", "kQfS", MPI_COMPLETES, 0},
    {"Waitany", "kQiS", MPI_COMPLETES, 0},
    {"Testany", "kQifS", MPI_COMPLETES, 0},
    {"Waitsome", "kQoiS", MPI_COMPLETES, 0},
    {"Testsome", "kQoiS", MPI_COMPLETES, 0},
    {"Request_free", "Q", MPI_FREES_REQUEST, 0},
    COLLECTIVE("Barrier", "Ibarrier", "C", BARRIER),
    COLLECTIVE("Bcast", "Ibcast", ".ntrC", BCAST),
    COLLECTIVE("Gather", "Igather", "bntcmurC", GATHER),
    COLLECTIVE("Gatherv", "Igatherv", "bntcM.urC", GATHERV),
    COLLECTIVE("Scatter", "Iscatter", "bntcmurC", SCATTER),
    COLLECTIVE("Scatterv", "Iscatterv", "bN.tcmurC", SCATTERV),
    COLLECTIVE("Allgather", "Iallgather", "bntcmuC", ALLGATHER),
    COLLECTIVE("Allgatherv", "Iallgatherv", "bntcM.uC", ALLGATHERV),
    COLLECTIVE("Alltoall", "Ialltoall", "bntcmuC", ALLTOALL),
    COLLECTIVE("Alltoallv", "Ialltoallv", "bN.tcM.uC", ALLTOALLV),
    COLLECTIVE("Alltoallw", "Ialltoallw", "bN.TcM.UC", ALLTOALLW),
    COLLECTIVE("Allreduce", "Iallreduce", "..nt.C", ALLREDUCE),
    COLLECTIVE("Reduce", "Ireduce", "..nt.rC", REDUCE),
    COLLECTIVE("Reduce_scatter", "Ireduce_scatter", "..Nt.C", REDUCE_SCATTER),
    COLLECTIVE("Reduce_scatter_block", "Ireduce_scatter_block", "..nt.C", REDUCE_SCATTER_BLOCK),
    COLLECTIVE("Scan", "Iscan", "..nt.C", SCAN),
    COLLECTIVE("Exscan", "Iexscan", "..nt.C", EXSCAN),
};

const struct mpi_function *mpi_function(uint8_t variant)
{
    return &functions[variant];
}

static bool take_suffix(struct span *name, struct span suffix)
{
    bool has_it = span_ends_with(*name, suffix);
    name->size -= has_it ? suffix.size : 0;
    return has_it;
}

static uint8_t variant_of(struct span name)
{
    for (size_t variant = 1; variant < COUNT_OF(functions); variant++)
        if (span_equals(span_of(functions[variant].name), name))
            return (uint8_t)variant;
    return 0;
}

/* As the C binding spells it. */
static struct span write_name(struct span bare, char *buffer)
{
    char *end = span_copy(buffer, SPAN("MPI_"));
    for (size_t i = 0; i < bare.size; i++)
        end[i] = to_lower(bare.data[i]);
    if (end[0] >= 'a' && end[0] <= 'z')
        end[0] = (char)(end[0] - 'a' + 'A');
    return (struct span){buffer, (size_t)(end - buffer) + bare.size};
}

struct span mpi_describe(struct span symbol, char *buffer, struct function_role *role)
{
    struct span name = span_skip(symbol, symbol.size && to_lower(symbol.data[0]) == 'p');
    bool is_upper = span_starts_with(name, SPAN("MPI_"));
    if ((!is_upper && !span_starts_with(name, SPAN("mpi_"))) || name.size > MPI_NAME_SIZE_MAX)
        return NO_SPAN;
    struct span bare = span_skip(name, SPAN("MPI_").size);
    bool is_fortran = !is_upper;
    if (is_fortran && !take_suffix(&bare, SPAN("_")))
        return NO_SPAN; /* other libraries have functions such as mpi_add */
    take_suffix(&bare, SPAN("_"));
    take_suffix(&bare, SPAN("_large"));
    is_fortran |= take_suffix(&bare, SPAN("_f08ts")) || take_suffix(&bare, SPAN("_f08"));
    bool has_large_counts = take_suffix(&bare, SPAN("_c"));
    /* Callbacks such as MPI_COMM_DUP_FN are told by their addresses. */
    if (bare.size < 2 || pattern_list_matches(SPAN("*_fn *_FN *_fn_null *_FN_NULL"), bare))
        return NO_SPAN;

    struct span described = write_name(bare, buffer);
    uint8_t variant = is_fortran ? 0 : variant_of(bare);
    bool initializes = variant && functions[variant].action == MPI_INITIALIZES;
    if (!initializes && !timer.segment->has_trace)
        variant = 0;
    *role = (struct function_role){ROLE_MPI, variant, variant != 0, has_large_counts, is_fortran};
    return described;
}
