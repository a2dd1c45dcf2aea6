/* From the records of `libcensus profile` to a run's time by library. */
#pragma once

#include "schema/libcensus/rows/staging.h"

void samples_add(struct batch *batch, struct digest run, const struct event *event);
void samples_stage(struct batch *batch);
void samples_release(struct samples *samples);
