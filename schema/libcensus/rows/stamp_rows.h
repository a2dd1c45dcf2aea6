/* The sets in a stamp: archives, shared libraries, calls and compilation units. */
#pragma once

#include "schema/libcensus/rows/shared_rows.h"

/* An empty set has the id of all zeros. */
struct stamp_sets {
    struct digest archives;
    struct digest shared;
    struct digest calls;
    struct digest units;
};

struct stamp_sets stage_stamp(struct batch *batch, const struct event *event,
                              struct span provenance, struct span build_folder);

struct digest stage_units(struct batch *batch, struct span provenance);

struct digest stage_function(struct batch *batch, struct span name);
