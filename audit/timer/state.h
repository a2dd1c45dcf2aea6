/* What the files of the timer share. None of it is seen by the recorder. */
#pragma once

#include "audit/base/atomic.h"
#include "audit/base/sys.h"
#include "audit/base/ticks.h"
#include "audit/record/record.h"
#include "audit/record/timing_events.h"
#include "audit/timer/stubs.h"

enum {
    DEPTH_MAX = 4096,
    JUMP_TARGETS = 64,
    RECENT_SITES = 512,
};

_Static_assert(STUB_COUNT == TIMING_SITES_MAX, "each site has a stub");

/* What more must be done at a function's calls. */
enum role {
    ROLE_NONE,
    ROLE_NEVER_RETURNS,
    ROLE_NEEDS_ITS_CALLER, /* it returns twice, or acts on its return address */
    ROLE_SETJMP,
    ROLE_LONGJMP,
    ROLE_CATCH,
    ROLE_DLADDR,
    ROLE_EXEC,
    ROLE_MPI,
    ROLE_IO,
    ROLE_ALLOCATOR,
};

static inline bool role_can_be_timed(enum role role)
{
    return role < ROLE_NEVER_RETURNS || role > ROLE_LONGJMP;
}

struct function_role {
    uint8_t role;
    uint8_t variant; /* in the role's own table; for MPI, 0 where the arguments are not read */
    bool is_watched; /* also while its mode is off */
    bool has_large_counts;
    bool is_fortran;
};

struct bound_function {
    uintptr_t address;
    uint32_t name;
    struct function_role role;
};

enum frame_kind {
    FRAME_CALL,
    FRAME_TAIL_CALL, /* it returns with the call below it */
    FRAME_ROUTINE,
    FRAME_REGION,
};

/* A call or region that is open. */
struct frame {
    uint8_t kind;
    uint8_t mode; /* below MODE_TIMED where it is open only for its role */
    bool has_counters;
    bool has_hook;
    struct function_role role;
    uint32_t name;
    uint32_t site;
    uint32_t as_caller; /* the name that calls within it have as their caller */
    uintptr_t stack;    /* it has been left once the stack pointer is here, or above */
    uint64_t serial;
    uint64_t epoch;
    uint64_t start;
    uint64_t own;
    uint64_t kept[2]; /* by its role, for the return */
    struct timing_sums *sums;
    uint64_t counters[TIMING_COUNTERS_MAX];
};

/* A site as one thread sees it. Without room in the tables, its number is 0 or its sums NULL. */
struct own_site {
    uintptr_t address;
    uint64_t key; /* the timer's generation, the caller and the name */
    struct timing_sums *sums;
    uint32_t number;
};

struct jump_target {
    uint64_t buffer;
    uint64_t serial;
};

struct thread_counters {
    int descriptors[TIMING_COUNTERS_MAX]; /* the first leads the group */
    uint64_t ids[TIMING_COUNTERS_MAX];
    uint32_t count;
};

struct thread {
    struct timing_thread *shared;
    uint64_t *ring;
    uint64_t ring_room_end; /* up to which its head may move without a look at the tail */
    uint64_t pid;
    volatile bool is_busy; /* a signal's handler finds the rest half changed */
    bool has_mpi_hook;
    bool is_asking_mpi;
    uint32_t float_flags;
    uint32_t depth;
    uint32_t frames_without_room; /* regions and routines beyond DEPTH_MAX */
    uint32_t stacked;             /* of the frames, those that are not regions */
    uint32_t mpi_depth;           /* and the calls of MPI */
    uint64_t serial;
    uint64_t last; /* the tick up to which own times are added */
    struct mpi_call *mpi;
    struct thread_counters counters;
    struct jump_target jump_targets[JUMP_TARGETS];
    struct own_site recent_sites[RECENT_SITES];
    char path[SYS_PATH_MAX];
    uint16_t open_frames[TIMING_NAMES_MAX];
    struct frame frames[DEPTH_MAX];
};

struct timer {
    struct timing_segment *segment;
    uint64_t *pid; /* in a page that a fork wipes */
    uint64_t first_pid;
    uint64_t started_nanoseconds;
    bool is_started;
    uint32_t generation; /* rises when a library takes the place of another */
    struct span trampolines;
    struct bound_function *functions; /* by the auditor's numbers */
};

extern struct timer timer __attribute__((visibility("hidden")));

static inline enum timing_mode mode_of(uint32_t name)
{
    const struct timing_segment *segment = timer.segment;
    if (LOAD(segment->is_paused))
        return MODE_OFF;
    return LOAD(segment->names[name].mode);
}
