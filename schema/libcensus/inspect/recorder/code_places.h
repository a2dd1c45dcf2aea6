/* Names the addresses of a timed process. The recorder's lock must be held. */
#pragma once

#include <elfutils/libdwfl.h>

#include "audit/record/timing.h"
#include "schema/libcensus/inspect/stacks/frame.h"

struct span segment_text(struct timing_segment *segment, struct timing_text text);

/* Empty for no object. */
struct span object_path(struct timing_segment *segment, uint32_t object);

/* Opens an object's file, but reads little of it. */
Dwfl *object_reader(struct timing_segment *segment, uint32_t object);

/* The innermost function there, which may be inlined; and the one that holds it. */
struct code_place {
    const struct frame *inner;
    const struct frame *outer;
};

struct code_place code_place_at(struct timing_segment *segment, uint32_t object, uint64_t address);

/* That of the call. */
struct code_place code_place_of_site(struct timing_segment *segment, uint32_t site);

/* As people read it, for the caller to free. */
char *name_text(struct timing_segment *segment, uint32_t name);
