/* Which library each function comes from that the user's own code calls. */
#pragma once

#include "audit/record/writer.h"
#include "linkstamp/wrap/libraries.h"

struct library_call {
    const struct library *library; /* NULL where it is unknown */
    const char *function;
    struct span caller;
};

/* Sorted by function, then caller. */
struct library_calls {
    struct library_call *items;
    size_t count;
};

/*
 * Own code is the objects that were named. Much of it is often in archives of the build folder, so
 * their calls count too, where those lead out of that folder and not into a language's runtime.
 */
struct library_calls functions_find(const struct findings *findings,
                                    const struct libraries *libraries);

/* Adds a FIELD_FUNCTION for each of this library's. False if they did not all fit. */
bool functions_put(struct writer *writer, const struct library_calls *calls,
                   const struct library *library, bool with_callers);
