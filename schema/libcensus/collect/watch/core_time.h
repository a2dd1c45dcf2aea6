/* Shares a job's cores out among its processes. */
#pragma once

#include "schema/libcensus/collect/watch/live_processes.h"

/* Adds the core time of each process up to now, or its end. docs/collector.md has the rules. */
void core_time_add(struct live_processes *live);
