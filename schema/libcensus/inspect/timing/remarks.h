#pragma once

#include <jansson.h>
#include <stdbool.h>

/* Warns on stderr of all that the figures lack. */
void remarks_print(const json_t *reports, const json_t *processes, bool has_ended);

/* Names functions whose calls may be missing, which may so have no row for a note. */
void remarks_print_pointers(const json_t *processes);
