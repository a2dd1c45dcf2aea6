/* The samples of one process by library, and their record. */
#pragma once

#include "audit/record/writer.h"
#include "schema/libcensus/inspect/profile/processes.h"

enum {
    THREAD_SLOTS = 32
};

/* Start from all zero. */
struct sample_sums {
    struct sample_sum *items;
    size_t count;
    uint32_t by_thread[THREAD_SLOTS];
    unsigned flags; /* enum process_flag; these stay when it is emptied */
};

void sample_sums_add(struct sample_sums *sums, struct mapping place, pid_t thread, uint64_t count);

/* Adds the sums, the flags and the process's CUDA architectures to a record. */
void sample_sums_put(struct sample_sums *sums, const struct process *process,
                     struct writer *writer);

void sample_sums_empty(struct sample_sums *sums);
