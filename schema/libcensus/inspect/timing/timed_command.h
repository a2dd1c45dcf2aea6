/* `libcensus run --time`, and the options that go with that. */
#pragma once

#include "schema/libcensus/inspect/timing/plan.h"
#include "schema/libcensus/inspect/timing/presentation.h"

/*
 * Runs the command, and prints on stderr. `variables` names those of our environment that its
 * processes need, and ends with NULL. False only if it was not started.
 */
bool timed_command_run(char **command, const struct timing_options *options,
                       const char *const *variables, const struct presentation *presentation,
                       int *status, struct error *error);
