/* How `libcensus run` and `libcensus attach` print the figures. */
#pragma once

#include "schema/libcensus/inspect/timing/figures.h"
#include "schema/libcensus/util/render.h"

struct presentation {
    renderer *render;
    bool is_for_people;
    bool has_level; /* else people get a short table for each, and programs the main one */
    enum figure_level level;
};

/* From --format and --by, which may be NULL. */
bool presentation_choose(const char *format_name, const char *by, struct presentation *presentation,
                         struct error *error);

void presentation_print(FILE *stream, const struct presentation *presentation, const json_t *plan,
                        const json_t *reports, bool has_ended);
