/* Reads a thread's events from the recorder's files, a piece at a time. */
#pragma once

#include "audit/record/timing_events.h"
#include "linkstamp/base/memory.h"

struct source {
    const char *directory;
    const char *key;
    uint32_t place;
    uint32_t pieces;
    bool deletes;  /* each piece that it has read, to make room */
    uint64_t room; /* the bytes that it may still give */

    uint32_t next_piece;
    struct span rest;
    bool is_cut; /* for want of that room */
};

/* Puts the next piece into `rest`, which is valid until the next call. False if there is none. */
bool source_advance(struct source *source);
