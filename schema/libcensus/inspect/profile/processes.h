/* The processes that the kernel has told of, and what each has mapped. */
#pragma once

#include "schema/libcensus/inspect/profile/mapped_file.h"

struct mapping {
    uint64_t start;
    uint64_t end;
    uint64_t offset;
    struct mapped_file *file; /* or else */
    const char *kind;         /* such as SAMPLES_JIT */
};

/* One program in one process. An exec ends it, and starts another. */
struct process {
    pid_t pid;
    uint64_t began; /* 0 if that was before the sampling */
    uint64_t ended; /* 0 while it runs */
    struct mapping *mappings;
    size_t mapping_count;
    uint64_t changes; /* of its mappings */
    void *own;        /* for the caller; NULL at first */
};

/* Start from all zero. */
struct processes {
    void *latest; /* a tree, by pid */
    void **all;
    size_t count;
};

/* The latest with this pid, which may have ended; or NULL. */
struct process *processes_find(const struct processes *processes, pid_t pid);

/* Adds one whose start was not seen. NULL if there are too many. */
struct process *processes_add(struct processes *processes, pid_t pid);

/* Follows a map, fork, exec or exit. Returns the process that a note is of, or NULL. */
struct process *processes_follow(struct processes *processes, const struct note *note);

/* Adds what /proc says that it has mapped, where that may be read. */
void process_read_maps(struct process *process);

/* Where an address is. Its `offset` is that of the address in the file. */
struct mapping process_locate(const struct process *process, uint64_t address);

/* Drops each process for which `keep` says false. That must then have released its `own`. */
void processes_sweep(struct processes *processes, bool (*keep)(void *, struct process *),
                     void *context);
