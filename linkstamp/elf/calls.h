/* Which functions of some objects refer to which names outside those objects. */
#pragma once

#include "linkstamp/elf/effort.h"
#include "linkstamp/elf/object.h"

/* With so many calls known, further objects add no callers: to the runtime, then to anything. */
enum {
    RUNTIME_CALLS_MAX = 10000,
    CALLS_MAX = 50000,
};

struct call {
    const char *function;
    const char *caller; /* NULL where the reference is in data, or in code for LTO */
    bool is_branch;     /* else it takes an address, which may be a variable's */
};

/* Start from all zero. */
struct calls {
    struct call *edges;
    size_t count;
    struct name_table seen;
    struct name_table numbers; /* of the names, from 1 */
    struct strings names;
};

struct call_filter {
    bool (*is_wanted)(void *context, struct span name);
    void *context;
};

/* Adds the object's references to the undefined names that the filter wants. */
void calls_read(struct calls *calls, const struct object *object, struct call_filter filter,
                struct effort *effort);

/* Sorts by function, then caller. Nothing may be read after this. */
void calls_sort(struct calls *calls);

void calls_release(struct calls *calls);
