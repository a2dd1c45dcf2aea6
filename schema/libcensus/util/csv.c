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

/*
 * Unless it is strict, libcsv takes what follows a closing quote for more of that cell, up to the
 * next quote, and so swallows rows. But strictness also forbids 5" disk, which is harmless.
 */
static bool parse_line(struct csv_parser *parser, struct span line, struct csv_row *row)
{
    for (;;) {
        csv_set_opts(parser, CSV_REPALL_NL | CSV_STRICT | CSV_STRICT_FINI);
        line = span_skip(line, csv_parse(parser, line.data, line.size, add_cell, end_row, row));
        if (!span_starts_with(line, SPAN("\"")))
            return line.size == 0;
        csv_set_opts(parser, CSV_REPALL_NL);
        if (csv_parse(parser, line.data, 1, add_cell, end_row, row) == 0)
            on_out_of_memory();
        line = span_skip(line, 1);
    }
}

bool csv_next_row(struct span *text, char separator, struct strings *cells)
{
    AUTO(csv_free) struct csv_parser parser;
    csv_init(&parser, 0);
    csv_set_delim(&parser, separator);
    csv_set_blk_size(&parser, CELL_GROWTH);
    struct csv_row row = {cells, false};
    while (text->size && !row.has_ended) {
        struct span line = span_head(*text, span_index(*text, '\n') + 1);
        *text = span_skip(*text, line.size);
        if (!parse_line(&parser, line, &row))
            return false;
    }
    return csv_fini(&parser, add_cell, end_row, &row) == 0;
}
