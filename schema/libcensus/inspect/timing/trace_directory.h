/* The directory that is given to --trace, before and after the run. */
#pragma once

#include <jansson.h>

#include "linkstamp/base/error.h"

/* Makes it ready for events, and says so in the plan. It refuses one that holds a trace. */
bool trace_directory_prepare(const char *directory, const char *run_directory, json_t *plan,
                             struct error *error);

/* Removes what that has made, for a command that was not started. */
void trace_directory_abandon(const json_t *plan);

/* Turns the events into the archive. `remark` gets where that ends early, or an empty text. */
bool trace_directory_finish(const char *directory, char **remark, struct error *error);
