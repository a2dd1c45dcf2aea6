/*
 * A trace's time, cut into equal bins, so that its picture has one size for any number of events.
 * A row holds one location's bins, each with the functions that have the most own time in it.
 */
#pragma once

#include "schema/libcensus/trace/reader/archive.h"

struct timeline {
    const struct archive *archive;
    size_t stride; /* every so many locations, one has a row */
    uint64_t bins;
    uint64_t bin_ticks;
    json_t **rows;
};

/* Of the location that one thread is reading. */
struct timeline_row {
    const struct timeline *timeline;
    json_t *cells; /* NULL where it has no row */
    json_t *marks;
    uint64_t now;    /* since the start of the trace */
    uint64_t *ticks; /* in the present bin, by function */
    uint32_t *seen;  /* the functions that have some */
    size_t seen_count;
};

void timeline_prepare(struct timeline *timeline, const struct archive *archive);

/* Sets "timeline" in the trace, and frees the rest. */
void timeline_describe(struct timeline *timeline, json_t *trace);

/* `index` is the location's in the archive. */
struct timeline_row timeline_row_begin(const struct timeline *timeline, size_t index);

/* Up to this time, the function was the innermost; 0 for none. */
void timeline_row_advance(struct timeline_row *row, uint32_t function, uint64_t time);

/* The function is entered now. */
void timeline_row_note(struct timeline_row *row, uint32_t function);

void timeline_row_end(struct timeline_row *row);
