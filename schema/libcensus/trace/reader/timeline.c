#include "schema/libcensus/trace/reader/timeline.h"

#include "linkstamp/base/json.h"

enum {
    ROWS_MAX = 256,
    BINS_MAX = 16384,
    CELLS_MAX = 128 << 10,
    FUNCTIONS_PER_CELL = 4,
    MARKS_PER_ROW = 16,
    WHOLE_BIN = 100,
};

static uint64_t divide_up(uint64_t whole, uint64_t part)
{
    return whole > part ? (whole - 1) / part + 1 : 1;
}

static size_t count_rows(const struct timeline *timeline)
{
    return divide_up(timeline->archive->location_count, timeline->stride);
}

void timeline_prepare(struct timeline *timeline, const struct archive *archive)
{
    *timeline = (struct timeline){archive, .stride = divide_up(archive->location_count, ROWS_MAX)};
    uint64_t bins = CELLS_MAX / count_rows(timeline);
    timeline->bin_ticks = divide_up(archive->ticks, bins < BINS_MAX ? bins : BINS_MAX);
    timeline->bins = divide_up(archive->ticks, timeline->bin_ticks);
    timeline->rows = must(calloc(count_rows(timeline), sizeof(json_t *)));
}

static double seconds_of(const struct timeline *timeline, uint64_t ticks)
{
    return (double)ticks / (double)timeline->archive->ticks_per_second;
}

void timeline_describe(struct timeline *timeline, json_t *trace)
{
    json_t *rows = must(json_array());
    for (size_t i = 0; i < count_rows(timeline); i++)
        json_array_append_new(rows, timeline->rows[i]);
    free(timeline->rows);
    json_object_set_new(trace, "timeline",
                        json_pack("{s:I, s:f, s:I, s:o}", "bins", (json_int_t)timeline->bins,
                                  "bin_seconds", seconds_of(timeline, timeline->bin_ticks),
                                  "stride", (json_int_t)timeline->stride, "rows", rows));
}

struct timeline_row timeline_row_begin(const struct timeline *timeline, size_t index)
{
    struct timeline_row row = {.timeline = timeline};
    if (!timeline || index % timeline->stride)
        return row;
    const struct archive *archive = timeline->archive;
    const struct location *location = &archive->locations[index];
    const char *group =
        archive_string(archive, by_reference(&archive->name_of_group, location->group) - 1);
    row.cells = must(json_array());
    row.marks = must(json_array());
    row.ticks = must(calloc(archive->functions.count + 1, sizeof *row.ticks));
    row.seen = must(calloc(archive->functions.count + 1, sizeof *row.seen));
    timeline->rows[index / timeline->stride] =
        json_pack("{s:o, s:o, s:o, s:o}", "process", json_bytes(span_of(group)), "thread",
                  json_bytes(span_of(archive_string(archive, location->name))), "cells", row.cells,
                  "marks", row.marks);
    return row;
}

static uint32_t busiest(const struct timeline_row *row)
{
    uint32_t best = 0;
    for (size_t i = 0; i < row->seen_count; i++)
        if (row->ticks[row->seen[i]] > row->ticks[best])
            best = row->seen[i];
    return best;
}

/* A cell is pairs of a function and its percentage. The function 0 stands for all further ones. */
static void close_bin(struct timeline_row *row)
{
    json_t *cell = must(json_array());
    uint64_t rest = 0;
    for (size_t i = 0; i < row->seen_count; i++)
        rest += row->ticks[row->seen[i]];
    for (size_t place = 0; rest; place++) {
        uint32_t function = place < FUNCTIONS_PER_CELL ? busiest(row) : 0;
        uint64_t ticks = function ? row->ticks[function] : rest;
        double share = WHOLE_BIN * (double)ticks / (double)row->timeline->bin_ticks;
        json_array_append_new(cell, json_integer(function));
        json_array_append_new(cell, json_integer(share < 1 ? 1 : (json_int_t)(share + 0.5)));
        rest -= ticks;
        row->ticks[function] = 0;
    }
    while (row->seen_count)
        row->ticks[row->seen[--row->seen_count]] = 0;
    json_array_append_new(row->cells, cell);
}

static void advance(struct timeline_row *row, uint32_t function, uint64_t until)
{
    const struct timeline *timeline = row->timeline;
    while (row->now < until && json_array_size(row->cells) < timeline->bins) {
        uint64_t left_in_bin = timeline->bin_ticks - row->now % timeline->bin_ticks;
        uint64_t ticks = until - row->now < left_in_bin ? until - row->now : left_in_bin;
        if (function && !row->ticks[function])
            row->seen[row->seen_count++] = function;
        if (function)
            row->ticks[function] += ticks;
        row->now += ticks;
        if (ticks == left_in_bin)
            close_bin(row);
    }
}

void timeline_row_advance(struct timeline_row *row, uint32_t function, uint64_t time)
{
    if (row->cells && time > row->timeline->archive->first_tick)
        advance(row, function, time - row->timeline->archive->first_tick);
}

/* The last one always has a place, since it may say where the trace ends. */
void timeline_row_note(struct timeline_row *row, uint32_t function)
{
    if (!row->cells || !by_reference(&row->timeline->archive->is_mark, function))
        return;
    json_array_remove(row->marks, MARKS_PER_ROW - 1);
    json_array_append_new(row->marks, json_pack("{s:i, s:f}", "function", (int)function, "seconds",
                                                seconds_of(row->timeline, row->now)));
}

void timeline_row_end(struct timeline_row *row)
{
    if (row->seen_count)
        close_bin(row);
    free(row->ticks);
    free(row->seen);
}
