/* The text that a process leaves when it dies. docs/formats.md describes it. */
#pragma once

#include "schema/libcensus/inspect/stacks/merged.h"

#define CRASH_FILE_PREFIX "libcensus-crash."

struct crash_thread {
    struct numbers tids; /* of all that have this stack */
    struct frames frames;
};

struct crash {
    struct process_facts process; /* its state is the signal's name, and perhaps the cause */
    const char *path;
    const char *job;
    const char *step;
    struct crash_thread *threads; /* the first got the signal */
    size_t thread_count;
};

/* The lines of each thread's stack. */
void crash_print_threads(FILE *stream, struct crash *crash);

void crash_file_write(FILE *stream, struct crash *crash);

/* False if the text is no such file. */
bool crash_file_merge(struct span text, bool is_full, struct merged *merged);
