/*
 * The memory that a timed process shares with its recorder. Its forked children share it too.
 * Nothing of it is stored; docs/internals.md has the design.
 */
#pragma once

#include "audit/base/span.h"

/* The name of the recorder's abstract socket. */
#define RECORDER_VARIABLE "LIBCENSUS_RECORDER"

/* Names of points, as in libcensus.h. The first two have the name of a region as their text. */
#define BEGIN_POINT "libcensus.begin"
#define END_POINT "libcensus.end"
#define OFF_POINT "libcensus.off"
#define ON_POINT "libcensus.on"
#define RESERVED_POINTS "libcensus."

enum {
    TIMING_VERSION = 1, /* a running job may meet an upgraded timer */
    TIMING_NAMES_MAX = 65536,
    TIMING_POINTERS_MAX = 8192, /* among the names; past it, any function may have one */
    TIMING_SITES_MAX = 65536,
    TIMING_OBJECTS_MAX = 4096,
    TIMING_THREADS_MAX = 1024, /* at one time */
    TIMING_COMMUNICATORS_MAX = 4096,
    TIMING_COUNTERS_MAX = 8,
    TIMING_RULES_SIZE = 256 << 10,
    SITES_PER_CHUNK = 64,
    RING_WORDS = 128 << 10,
    CACHE_LINE_SIZE = 64,
};

enum timing_mode {
    MODE_OFF,
    MODE_COUNTED,
    MODE_TIMED,
    MODE_TRACED,
};

enum name_kind {
    NAME_FUNCTION, /* of a library */
    NAME_MPI,
    NAME_IO,
    NAME_REGION,
    NAME_ROUTINE, /* of code that was built with -finstrument-functions; it has no text */
    NAME_POINT,
    NAME_FILE,
    NAME_POINTER, /* the symbol of a chosen function whose address the program has */
};

enum process_ending {
    ENDING_UNKNOWN,
    ENDING_EXIT,
    ENDING_EXEC,
};

/* A part of the arena, which follows the segment's tables. 0 is none. */
typedef uint32_t arena_offset;

struct timing_text {
    arena_offset start;
    uint32_t size;
};

/* The entries of all tables are numbered from 1, so that 0 is none. */
struct timing_object {
    uint64_t base;
    uint64_t start;
    uint64_t end;
    struct timing_text path;
    uint32_t reader; /* for the recorder */
    bool is_mpi;
    bool is_ready;
};

struct timing_name {
    uint64_t key;
    uint64_t address;
    uint64_t unplaced_calls; /* for which there was no site or thread */
    struct timing_text text;
    uint32_t object;
    uint8_t kind;
    uint8_t mode;
    bool cannot_be_timed;
    bool is_redirected; /* a NAME_POINTER that leads to the timer, and hides no call */
    bool is_chosen;     /* a function that the user has named, and not one that is only watched */
    bool is_ready;
};

/* A place from which a name is called, within one caller. */
struct timing_site {
    uint64_t address; /* that the call returns to; 0 for a region or point */
    uint32_t name;
    uint32_t caller; /* the name of the enclosing call or region */
    uint32_t object;
    bool is_ready;
    bool is_retired; /* another library has its address now */
};

struct call_times {
    uint64_t calls;
    uint64_t total; /* ticks; the time of a recursion counts once */
    uint64_t own;
};

/* One thread's, at one site. */
struct timing_sums {
    uint64_t epoch; /* all but `ever` is void unless this is the segment's */
    uint64_t calls;
    struct call_times timed;
    uint64_t least;
    uint64_t most;
    struct call_times ever; /* which no reset clears */
    uint64_t unended;       /* regions that were timed up to the exit */
    uint64_t readings;      /* the timed calls for which the counters could be read */
    uint64_t counters[TIMING_COUNTERS_MAX];
};

/* The place of a thread. After its end, another may take it and add to its sums. */
// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): each writer has its own cache lines
struct __attribute__((aligned(CACHE_LINE_SIZE))) timing_thread {
    uint64_t owner;  /* the pid above the tid */
    uint64_t head;   /* words that were written to the ring */
    uint64_t waited; /* ticks, for room in the ring */
    arena_offset ring;
    bool has_lost_events;
    int32_t counter_error;                   /* an errno */
    _Alignas(CACHE_LINE_SIZE) uint64_t tail; /* words that the recorder has taken */
    _Alignas(CACHE_LINE_SIZE) arena_offset chunks[TIMING_SITES_MAX / SITES_PER_CHUNK];
};

struct timing_communicator {
    arena_offset members; /* their ranks in MPI_COMM_WORLD, as int32_t */
    uint32_t size;
};

/* As in struct perf_event_attr. */
struct timing_counter {
    uint32_t type;
    uint64_t config;
};

// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): as above
struct timing_segment {
    /* The recorder writes these. */
    uint32_t version;
    uint32_t size;
    int32_t recorder;
    bool has_trace;
    bool has_allocations;
    bool has_trace_ended;
    uint32_t counter_count;
    struct timing_counter counters[TIMING_COUNTERS_MAX];
    uint64_t epoch;            /* rises with each reset */
    uint32_t first_rules_size; /* those that choose the functions to bind */
    uint32_t rules_size;

    /* The process writes the rest, but for the rules, and the names' modes. */
    bool is_paused;
    uint64_t address; /* of this segment there */
    uint64_t started; /* ticks; 0 if it has not started */
    uint64_t ended;
    uint32_t ending;
    uint32_t rank;
    uint32_t world_size; /* 0 before MPI_Init */

    _Alignas(CACHE_LINE_SIZE) uint32_t bell; /* a futex, which wakes the recorder */
    bool is_partial;                         /* a table is full */
    uint32_t arena_end;
    uint32_t object_count; /* these may be past their limits */
    uint32_t name_count;
    uint32_t file_count; /* among the names */
    uint32_t pointer_count;
    uint32_t site_count;
    uint32_t thread_count;
    uint32_t communicator_count;

    _Alignas(CACHE_LINE_SIZE) char rules[TIMING_RULES_SIZE];
    struct timing_object objects[TIMING_OBJECTS_MAX];
    struct timing_communicator communicators[TIMING_COMMUNICATORS_MAX];
    struct timing_name names[TIMING_NAMES_MAX];
    struct timing_site sites[TIMING_SITES_MAX];
    uint32_t name_index[2 * TIMING_NAMES_MAX];
    uint32_t site_index[2 * TIMING_SITES_MAX];
    struct timing_thread threads[TIMING_THREADS_MAX];
};

/* The highest number that is in use, of a table with this count and limit. */
static inline uint32_t timing_last(const uint32_t *count, uint32_t limit)
{
    uint32_t last = __atomic_load_n(count, __ATOMIC_ACQUIRE);
    return last < limit ? last : limit - 1;
}

/* NULL where that is not in the segment. */
static inline void *timing_arena(struct timing_segment *segment, arena_offset offset, size_t size)
{
    return offset && offset + size <= segment->size ? (char *)segment + offset : NULL;
}

static inline struct timing_sums *timing_sums_at(struct timing_segment *segment,
                                                 const struct timing_thread *thread, uint32_t site)
{
    struct timing_sums *chunk = timing_arena(segment, thread->chunks[site / SITES_PER_CHUNK],
                                             SITES_PER_CHUNK * sizeof *chunk);
    return chunk ? &chunk[site % SITES_PER_CHUNK] : NULL;
}

/* The number of the object that holds this address. */
uint32_t timing_object_at(const struct timing_segment *segment, uint64_t address);

/*
 * Rules are lines of a mode's digit and then patterns. Sets the mode of the last one that matches
 * the name, and returns whether there is one.
 */
bool timing_rules_find(struct span rules, struct span name, enum timing_mode *mode);
