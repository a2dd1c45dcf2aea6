/* What each of the auditor's mechanisms costs on this machine, in nanoseconds. */
#pragma once

#include "audit/policy/config.h"
#include "schema/libcensus/config/tracking.h"

struct costs {
    double start[LEVEL_CALLS + 1]; /* of a small program at each level, with its end */
    double binding;
    double call;
    double counted_point;
    double summarized_point;
};

/* Runs a program for a few seconds, untracked and tracked in turn, into a spool of its own. */
bool costs_measure(const struct tracking *tracking, struct costs *costs, struct error *error);
