#include "audit/timer/mpi_library.h"

#include "audit/timer/lock.h"
#include "audit/timer/mpi.h"
#include "audit/timer/tables.h"

enum {
    MPICH_COMM_WORLD = 0x44000000,
    MPICH_STATUS_IGNORE = 1,
    MPICH_ANY_SOURCE = -2,
    OPEN_MPI_ANY_SOURCE = -1,
    OPEN_MPI_IN_PLACE = 1,
    KNOWN_MAX = 1024,
};

struct mpich_status {
    uint32_t count_low;
    uint32_t count_high_and_cancelled;
    int source;
    int tag;
    int error;
};

struct open_mpi_status {
    int source;
    int tag;
    int error;
    int cancelled;
    uint64_t count;
};

_Static_assert(sizeof(struct open_mpi_status) == MPI_STATUS_SIZE_MAX, "the larger of the two");

enum helper {
    TYPE_SIZE,
    COMM_RANK,
    COMM_SIZE,
    COMM_TEST_INTER,
    COMM_GROUP,
    GROUP_TRANSLATE_RANKS,
    GROUP_FREE,
    COMM_F2C, /* only Open MPI needs it */
    HELPERS
};

static const char helper_names[HELPERS][sizeof "PMPI_Group_translate_ranks"] = {
    "PMPI_Type_size_x",     "PMPI_Comm_rank",  "PMPI_Comm_size",
    "PMPI_Comm_test_inter", "PMPI_Comm_group", "PMPI_Group_translate_ranks",
    "PMPI_Group_free",      "PMPI_Comm_f2c",
};

static struct {
    bool is_open_mpi;
    bool is_mpich;
    uintptr_t helpers[HELPERS];
    bool lock; /* for the rest */
    size_t known_count;
    struct {
        mpi_handle handle;
        struct communicator communicator;
    } known[KNOWN_MAX];
} library;

void mpi_note_symbol(struct span symbol, uintptr_t address)
{
    library.is_open_mpi |= span_equals(symbol, SPAN("ompi_mpi_init"));
    library.is_mpich |= span_equals(symbol, SPAN("MPIR_Dup_fn"));
    for (size_t i = 0; symbol.data[0] == 'P' && i < HELPERS; i++)
        if (span_equals(symbol, span_of(helper_names[i])))
            library.helpers[i] = address;
}

/* A process with both, as under a translation layer, has handles of either kind. */
bool mpi_is_known(void)
{
    for (size_t i = 0; i < (library.is_mpich ? COMM_F2C : HELPERS); i++)
        if (!library.helpers[i])
            return false;
    return library.is_mpich != library.is_open_mpi;
}

/* For the helpers that take a handle, and give one result. */
static void ask(enum helper helper, mpi_handle handle, void *result)
{
    ((int (*)(mpi_handle, void *))library.helpers[helper])(handle, result);
}

mpi_handle mpi_handle_of(uint64_t argument)
{
    return library.is_mpich ? (uint32_t)argument : argument;
}

mpi_handle mpi_handle_at(uint64_t array, size_t index)
{
    return library.is_mpich ? ((const uint32_t *)array)[index] : ((const uint64_t *)array)[index];
}

bool mpi_is_status_ignored(uint64_t argument)
{
    return argument == (library.is_mpich ? MPICH_STATUS_IGNORE : 0);
}

bool mpi_is_any_source(int source)
{
    return source == (library.is_mpich ? MPICH_ANY_SOURCE : OPEN_MPI_ANY_SOURCE);
}

bool mpi_is_in_place(uint64_t buffer)
{
    return buffer == (library.is_mpich ? UINT64_MAX : OPEN_MPI_IN_PLACE);
}

struct mpi_status mpi_status_at(uint64_t array, size_t index)
{
    if (library.is_open_mpi) {
        const struct open_mpi_status *status = (const struct open_mpi_status *)array + index;
        return (struct mpi_status){status->source, status->tag, status->count, status->cancelled};
    }
    const struct mpich_status *status = (const struct mpich_status *)array + index;
    uint64_t high = status->count_high_and_cancelled >> 1;
    return (struct mpi_status){status->source, status->tag, high << 32 | status->count_low,
                               status->count_high_and_cancelled & 1};
}

/* With a count of 0, the type may be MPI_DATATYPE_NULL. */
uint64_t mpi_bytes(uint64_t count, mpi_handle type)
{
    uint64_t size = 0;
    if (count)
        ask(TYPE_SIZE, type, &size);
    return count * size;
}

static mpi_handle world(void)
{
    return library.is_mpich ? MPICH_COMM_WORLD : ((mpi_handle(*)(int))library.helpers[COMM_F2C])(0);
}

void mpi_note_world(void)
{
    ask(COMM_RANK, world(), &timer.segment->rank);
    ask(COMM_SIZE, world(), &timer.segment->world_size);
}

/* `ranks` has room for twice the size. Its first half gets the members' ranks in the world. */
static void list_members(mpi_handle handle, int size, int *ranks)
{
    mpi_handle groups[2] = {0, 0};
    ask(COMM_GROUP, handle, &groups[0]);
    ask(COMM_GROUP, world(), &groups[1]);
    for (int rank = 0; rank < size; rank++)
        ranks[size + rank] = rank;
    ((int (*)(mpi_handle, int, const int *, mpi_handle,
              int *))library.helpers[GROUP_TRANSLATE_RANKS])(groups[0], size, ranks + size,
                                                             groups[1], ranks);
    for (size_t i = 0; i < COUNT_OF(groups); i++)
        ((int (*)(mpi_handle *))library.helpers[GROUP_FREE])(&groups[i]);
}

/* Those with the same members are one, so a program may make any number of copies. */
static uint32_t number_members(const int *ranks, uint32_t size)
{
    struct timing_segment *segment = timer.segment;
    struct span members = {(const char *)ranks, size * sizeof *ranks};
    for (uint32_t number = timing_last(&segment->communicator_count, TIMING_COMMUNICATORS_MAX);
         number; number--) {
        const struct timing_communicator *known = &segment->communicators[number];
        if (known->size == size &&
            span_equals((struct span){(char *)segment + known->members, members.size}, members))
            return number;
    }
    uint32_t number = table_take(&segment->communicator_count, TIMING_COMMUNICATORS_MAX);
    arena_offset copy = number ? arena_take(members.size) : 0;
    if (!copy)
        return 0;
    span_copy((char *)segment + copy, members);
    segment->communicators[number].members = copy;
    STORE(segment->communicators[number].size, size);
    return number;
}

RARE static struct communicator describe(mpi_handle handle)
{
    struct communicator communicator = {0, 0, 0};
    int joins_two_groups = true;
    ask(COMM_TEST_INTER, handle, &joins_two_groups);
    ask(COMM_RANK, handle, &communicator.rank);
    ask(COMM_SIZE, handle, &communicator.size);
    const size_t room = 2 * (size_t)communicator.size * sizeof(int);
    /* With only sessions, there is no world to ask. */
    int *ranks = joins_two_groups || !timer.segment->world_size ? NULL : sys_map(room);
    if (!ranks)
        return communicator;
    list_members(handle, communicator.size, ranks);
    communicator.number = number_members(ranks, (uint32_t)communicator.size);
    sys_unmap(ranks, room);
    return communicator;
}

static size_t place_of(mpi_handle handle)
{
    size_t place = 0;
    while (place < library.known_count && library.known[place].handle != handle)
        place++;
    return place;
}

struct communicator mpi_communicator(mpi_handle handle)
{
    lock_take(&library.lock);
    size_t place = place_of(handle);
    bool is_known = place < library.known_count;
    struct communicator found = library.known[is_known ? place : 0].communicator;
    lock_release(&library.lock);
    if (is_known)
        return found;

    found = describe(handle);
    lock_take(&library.lock);
    if (library.known_count == KNOWN_MAX)
        library.known_count = 0;
    place = place_of(handle);
    library.known_count += place == library.known_count;
    library.known[place].handle = handle;
    library.known[place].communicator = found;
    lock_release(&library.lock);
    return found;
}

void mpi_forget_communicator(mpi_handle handle)
{
    lock_take(&library.lock);
    size_t place = place_of(handle);
    if (place < library.known_count)
        library.known[place] = library.known[--library.known_count];
    lock_release(&library.lock);
}
