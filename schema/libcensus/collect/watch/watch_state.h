/* The file in the spool by which a collector takes over the processes that the last one watched. */
#pragma once

#include "schema/libcensus/collect/watch/watched.h"

void watch_state_write(const char *spool, const struct watched *items, size_t count);

/* For the caller to free. There are none after a boot, or from a newer collector. */
struct watched *watch_state_read(const char *spool, size_t *count);
