/* From an address to functions, files and lines. Each build of a file is read once. */
#pragma once

#include <elfutils/libdwfl.h>

#include "schema/libcensus/inspect/stacks/frame.h"

/*
 * Adds the frame at an address of a process, after those of the functions that were inlined there.
 * Returns whether it has kept a module of `dwfl`, which must then stay until the program ends.
 */
bool symbols_add_frames(Dwfl *dwfl, uint64_t address, struct frames *frames);

/* For the caller to free. A symbol may have a version after an @. */
char *symbols_readable_name(const char *symbol);
