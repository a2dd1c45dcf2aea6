/* Names the variables of a timed process. The recorder's lock must be held. */
#pragma once

#include "audit/record/timing.h"

struct variable {
    char *name; /* for the caller to free; NULL if no symbol holds the address */
    uint64_t start;
    uint64_t size;
};

struct variable variable_at(struct timing_segment *segment, uint32_t object, uint64_t address);
