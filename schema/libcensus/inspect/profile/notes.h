/* What the kernel tells of processes, from all CPUs, in the order of time. */
#pragma once

#include <sys/types.h>

#include "schema/libcensus/inspect/stacks/snapshot.h"

enum {
    KERNEL_BUILD_ID_SIZE_MAX = 20
};

enum note_kind {
    NOTE_SAMPLE,
    NOTE_LOST, /* samples for which there was no room. Its pid is that of the one before them */
    NOTE_MAP,
    NOTE_FORK,
    NOTE_EXEC,
    NOTE_EXIT,
    NOTE_OWN, /* not the kernel's, but to be put in order with those */
};

struct note {
    enum note_kind kind;
    uint64_t time; /* as in records */
    uint64_t arrival;
    bool has_waited;
    pid_t pid;
    pid_t other; /* the thread of a sample; the parent of a fork */
    bool is_in_kernel;
    uint64_t address;
    uint64_t size; /* of a map; the count of lost samples */
    uint64_t offset;
    uint8_t build_id_size;
    char build_id[KERNEL_BUILD_ID_SIZE_MAX];
    void *data; /* the path of a map; the struct snapshot of a sample, or NULL. It is freed */
};

/* Start from all zero. */
struct notes {
    struct note *items;
    size_t count;
    uint64_t arrivals;
};

void notes_add(struct notes *notes, struct note note);

/* Hands over those up to `time`. Later ones wait for one call, since another CPU's may precede
 * them. */
void notes_take(struct notes *notes, uint64_t time, void (*take)(void *, const struct note *),
                void *context);

void notes_release(struct notes *notes);
