/* Shares a job's cores out among its processes. docs/collector.md has the rules. */
#pragma once

#include "schema/libcensus/collect/watch/live_processes.h"

/*
 * Adds the core time of each process up to now, or its end. Returns how soon to call again, since
 * a process that has ended can no longer tell its load; UINT64_MAX if no process holds cores.
 */
uint64_t core_time_add(struct live_processes *live);
