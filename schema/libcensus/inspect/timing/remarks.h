#pragma once

#include <jansson.h>
#include <stdbool.h>

/* Warns on stderr of all that the figures lack. */
void remarks_print(const json_t *reports, const json_t *processes, bool has_ended);
