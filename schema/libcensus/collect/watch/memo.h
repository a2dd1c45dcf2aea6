/* The file in the spool by which a collector takes over the processes that the last one watched. */
#pragma once

#include "schema/libcensus/collect/watch/roster.h"

void memo_write(const char *spool, const struct watched *items, size_t count);

/* For the caller to free. There are none after a boot, or where the layout has changed. */
struct watched *memo_read(const char *spool, size_t *count);
