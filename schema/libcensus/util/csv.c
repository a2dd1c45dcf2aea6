#include "schema/libcensus/util/csv.h"

#include <csv.h>

#include "audit/base/pattern.h"

enum {
    CELL_GROWTH = 64 << 10 /* so that a quote which is never closed does not take long */
};

struct csv_row {
    struct strings *cells;
    bool has_ended;
};

static void add_cell(void *bytes, size_t size, void *context)
{
    const struct csv_row *row = context;
    strings_add(row->cells, pattern_trim((struct span){bytes, size}));
}

static void end_row(int line_end, void *context)
{
    (void)line_end;
    struct csv_row *row = context;
    row->has_ended = true;
}

bool csv_next_row(struct span *text, char separator, struct strings *cells)
{
    AUTO(csv_free) struct csv_parser parser;
    csv_init(&parser, CSV_REPALL_NL);
    csv_set_delim(&parser, separator);
    csv_set_blk_size(&parser, CELL_GROWTH);
    struct csv_row row = {cells, false};
    while (text->size && !row.has_ended) {
        struct span line = span_head(*text, span_index(*text, '\n') + 1);
        if (csv_parse(&parser, line.data, line.size, add_cell, end_row, &row) < line.size)
            on_out_of_memory();
        *text = span_skip(*text, line.size);
    }
    csv_set_opts(&parser, CSV_STRICT | CSV_STRICT_FINI);
    return csv_fini(&parser, add_cell, end_row, &row) == 0;
}
