/* Turns a thread's events into those of OTF2. */
#pragma once

#include "schema/libcensus/trace/writer/definitions.h"
#include "schema/libcensus/trace/writer/source.h"

struct outcome {
    uint64_t last;     /* the time of its last event */
    const char *cause; /* why it ends early, or NULL */
};

struct outcome events_write(OTF2_EvtWriter *writer, struct source *source,
                            const struct layout *layout, const struct location *location,
                            struct definitions *definitions);
