/* Backtraces, for a user who has asked for them. docs/internals.md has the design. */
#pragma once

#include <link.h>

#include "audit/base/span.h"

/* Reads the user's variable. Returns whether it asks for backtraces; only then call the others. */
RARE bool backtrace_prepare(void);

/* Call for each object of the program's own namespace, before it is relocated. */
RARE void backtrace_note_object(const struct link_map *map);

/* Call before any of the program's code runs. */
RARE void backtrace_start(void);

/* Call before main, after the libraries' constructors, which may probe the arithmetic. */
RARE void backtrace_trap_floats(void);
