/* The counters that perf knows on any processor, by its names for them. */
#pragma once

#include "audit/record/timing.h"
#include "linkstamp/base/error.h"

/* Also a raw one, such as r01c2. An unknown name is a mistake of usage. */
bool counter_named(struct span name, struct timing_counter *counter, struct error *error);

/* Whether this machine lets us read it. */
bool counter_check(struct span name, struct timing_counter counter, struct error *error);
