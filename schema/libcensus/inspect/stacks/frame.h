/* The calls on a stack, as people read them. */
#pragma once

#include "linkstamp/base/memory.h"

#define UNKNOWN_CALLERS "[callers unknown]" /* the name of a frame that stands for those */

/* Each exists once, until the program ends. Its strings are safe to print, and empty if unknown. */
struct frame {
    char *text; /* FUNCTION at FILE:LINE (LIBRARY), or ?? (LIBRARY+OFFSET) */
    char *function;
    char *file;
    uint64_t line;
    char *library;
    uint64_t offset; /* only without a function: the address for addr2line */
};

const struct frame *frame_of(struct span function, struct span file, uint64_t line,
                             struct span library, uint64_t offset);

/* One that has only a name. */
const struct frame *frame_named(const char *name);

/* The reverse of `text`. */
const struct frame *frame_parse(struct span text);

/* Whether it is in the C library, or the runtime of C++ or Fortran. */
bool frame_is_of_runtime(const struct frame *frame);

/* The innermost comes first. */
struct frames {
    const struct frame **items;
    size_t count;
};

void frames_add(struct frames *frames, const struct frame *frame);

/* Drops the calls that only start a program or thread. */
void frames_cut_start(struct frames *frames);

/* Drops what happens inside a call of MPI. Returns whether there is such a call. */
bool frames_cut_mpi(struct frames *frames);

/* As a line of a flame graph has them, for the caller to free. */
char *frames_fold(const struct frame *root, const struct frames *frames);

void frames_release(struct frames *frames);
