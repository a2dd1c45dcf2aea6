/*
 * Adds the timer to a program that `libcensus run` times, and tells it of libraries and bindings.
 * It is a library of the program's own namespace, since unwinders look for its frames only there.
 * Each of these does nothing in another process.
 */
#pragma once

#include <link.h>
#include <signal.h>

#include "audit/base/span.h"

/* Makes the loader take the timer for one of the program's libraries. Call after detail_start. */
RARE void timing_prepare(struct link_map *main_map);

/* `library` is its number in the tables, or 0. Call before it is relocated. */
RARE void timing_note_object(const struct link_map *map, uint32_t library);

/* Call once all is relocated, before any of the program's code runs. */
RARE void timing_start(void);

/* From the handler of a SIGFPE. */
RARE void timing_note_trap(const siginfo_t *info, const ucontext_t *context);
