/* `libcensus attach`: talks to the recorders of a run. */
#pragma once

#include "schema/libcensus/inspect/timing/plan.h"
#include "schema/libcensus/inspect/timing/presentation.h"

/* The directory of the user's one run that fits, for the caller to free. Both may be NULL. */
char *attach_find_run(const char *job, const char *pid_or_name, struct error *error);

/* Prints the figures so far, unless modes are all that is asked for. */
bool attach_to(const char *directory, const struct mode_choices *modes, bool resets,
               const struct presentation *presentation, struct error *error);
