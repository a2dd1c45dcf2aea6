/* The `exit` level. No audit call is given the exit status, so the program's on_exit is used. */
#pragma once

#include <link.h>

#include "audit/base/span.h"

/* Call before any of the program's code. */
RARE void exit_note_start(void);

/* Call once libc is ready, before main. It makes no system call. */
RARE void exit_watch(const struct link_map *main_map);
