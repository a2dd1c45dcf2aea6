/* From a snapshot of a thread to its calls, with libdw. */
#pragma once

#include <elfutils/libdwfl.h>

#include "schema/libcensus/inspect/stacks/frame.h"
#include "schema/libcensus/inspect/stacks/snapshot.h"

enum {
    UNWIND_PAGE_SIZE = 4096
};

/* The address space of a process. Start from all zero, and do not move it. */
struct unwinder {
    Dwfl *dwfl;
    bool must_stay; /* see symbols_add_frames */
    pid_t pid;
    int memory;
    const struct snapshot *snapshot;
    uint64_t page_address; /* of what was last read beyond the snapshot; 0 for nothing */
    char page[UNWIND_PAGE_SIZE];
};

/* `memory` is a descriptor of /proc/PID/mem, and stays the caller's. With -1, only snapshots are
 * read. */
bool unwinder_open(struct unwinder *unwinder, pid_t pid, int memory, struct error *error);

void unwinder_release(struct unwinder *unwinder);

/* An address inside each call, the innermost first. */
struct calls {
    uint64_t *addresses;
    size_t count;
    size_t interrupted; /* the place of the last one that a signal's handler has interrupted */
    bool is_whole;      /* it reaches the start of the thread */
};

void unwind(struct unwinder *unwinder, const struct snapshot *snapshot, struct calls *calls);

/* Adds the frames of the calls from `first` on. Dots stand for the middle of a deep recursion. */
void unwinder_name(struct unwinder *unwinder, const struct calls *calls, size_t first,
                   struct frames *frames);

void calls_release(struct calls *calls);
