/*
 * The tables of a detailed process. Its forked children share them, so whichever ends in an orderly
 * way reports for all. They are mapped once, and only the pages that are used cost anything.
 */
#pragma once

#include <link.h>
#include <sys/types.h>

#include "audit/base/atomic.h"
#include "audit/base/sys.h"
#include "audit/policy/policy.h"
#include "audit/record/timer.h"

enum {
    LIBRARIES_MAX = 4096,
    TEXT_ROOM = 4 << 20, /* for the names of functions and libraries */
    LEAST_SHARED = 64,   /* bytes between what different threads change */
};

/* Libraries and functions are numbered from 1, so that 0 is none. */
struct library {
    struct span fields; /* of its file */
    bool is_named;      /* by the policy */
    bool is_libc;
    uint32_t last_function;
};

struct function {
    struct span name;
    uintptr_t address;
    uint64_t reported; /* calls */
    uint32_t library;
    uint32_t earlier; /* of the same library */
    uint32_t marks;
};

enum point_binding {
    POINT_UNDECIDED,
    POINT_UNBOUND,
    POINT_COUNTED,
    POINT_SUMMARIZED,
};

struct point_text {
    uint64_t hash;
    uint32_t size; /* 0 until the bytes are there */
    char bytes[POINT_TEXT_SIZE_MAX];
};

struct __attribute__((aligned(LEAST_SHARED))) point {
    struct point_text name;
    uint32_t binding;
    uint32_t has_more_texts;
    uint64_t count;
    uint64_t numbers;
    uint64_t sum; /* these three hold the bits of doubles; the last two, inverted */
    uint64_t least;
    uint64_t most;
    struct point_text texts[POINT_TEXTS_MAX];
};

struct detail_tables {
    uint32_t library_count;
    uint32_t function_count;
    uint32_t text_size;
    uint32_t is_partial; /* a table is full */
    uint32_t has_points;
    struct point points[POINTS_MAX];
    struct library libraries[LIBRARIES_MAX];
    char text[TEXT_ROOM]; /* with only points to record, the mapping ends soon after its start */
    uint32_t function_index[2 * FUNCTIONS_MAX];
    struct function functions[FUNCTIONS_MAX];
};

struct timing {
    const struct timer_interface *timer; /* NULL until that is mapped, and has found its recorder */
    struct timer_interface interface;
    struct link_map *main_map;
    ElfW(Dyn) * own_dynamic; /* the program's, while a copy stands in for it */
    struct span socket_name;
    char path[];
};

/* This process's own. */
struct detail {
    struct detail_tables *tables; /* NULL unless it is detailed */
    struct policy policy;
    struct span users_functions; /* those that `libcensus run` counts */
    struct span users_spool;
    struct timing *timing; /* NULL unless `libcensus run` times it */
    size_t text_room;
    bool can_count;
    bool has_reported;
    unsigned long first_pid;
    const uintptr_t *libc_cookie;
    void (*real_exit)(int status);      /* that libc's, which is never unloaded */
    char for_library[4 * SYS_PATH_MAX]; /* under the loader's lock */
};

extern struct detail *detail;

static inline const struct timer_interface *detail_timer(void)
{
    return detail && detail->timing ? detail->timing->timer : NULL;
}

/* Lets the header's points find us. */
RARE void points_offer(void);

/* Adds what is new of the points to a record. */
RARE void points_put(struct writer *writer);

/* Tells `libcensus run` to expect a report. */
RARE void tables_announce(void);

/* Writes what is new in the tables. A forked child does so only with `also_in_child`. */
RARE void tables_report(bool also_in_child);
