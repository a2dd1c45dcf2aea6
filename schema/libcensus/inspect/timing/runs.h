/* The directories of a user's timed runs: HOST.PID, in `runs` of the state directory. */
#pragma once

#include "linkstamp/base/error.h"
#include "linkstamp/base/memory.h"

/* For this process. Where the state directory cannot be written, it is one that `runs_list` lacks.
 */
char *run_directory_create(bool is_for_other_nodes, struct error *error);

/* Adds their paths. It removes those of this node whose `libcensus run` was killed. */
void runs_list(struct strings *directories);

/* That of a `libcensus run` on this node, or of any process that it has started; or NULL. */
char *run_directory_of(pid_t pid);
