/* `libcensus run --profile`: runs a command, and samples it and all that it starts on this node. */
#pragma once

#include "schema/libcensus/inspect/profile/rings.h"

/*
 * Leaves the samples as a file in `directory`, and returns the status as from waitpid. The command
 * runs even if it cannot be sampled.
 */
int command_sample(char *const *command, const struct sampling_request *request,
                   const char *directory);
