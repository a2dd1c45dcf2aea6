/* Which processes on this node are the caller's, and of one job. */
#pragma once

#include "schema/libcensus/inspect/stacks/numbers.h"

/*
 * The job is named as its scheduler shows it, perhaps with a step. Without `is_full`, launchers and
 * the shells that wait for a child are left out.
 */
void job_processes_find(const char *job, bool is_full, struct numbers *pids);
