/* The samples that the profiler has left for a command, on each node or for each rank. */
#pragma once

#include <jansson.h>
#include <libpq-fe.h>

#include "linkstamp/base/memory.h"

enum profile_level {
    BY_LIBRARY,
    BY_FUNCTION,
    BY_LINE,
};

/* An array of them. It warns of each thing that is missing from them. */
json_t *profile_parts_read(const char *directory);

/* The rows with the most time first; at most `rows_max`. `is_brief` leaves out directories. */
PGresult *profile_parts_tabulate(const json_t *parts, uint64_t rate, enum profile_level level,
                                 size_t rows_max, bool is_brief);

void profile_parts_print_folded(FILE *stream, const json_t *parts);
