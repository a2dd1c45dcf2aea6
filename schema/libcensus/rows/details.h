/* The rows of detailed processes: their functions and their points, merged for each run. */
#pragma once

#include "schema/libcensus/rows/staging.h"

void details_add(struct batch *batch, struct digest run, const struct event *event);
void details_stage(struct batch *batch);
void details_release(struct details *details);
