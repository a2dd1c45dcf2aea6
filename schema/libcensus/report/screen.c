#include "schema/libcensus/report/screen.h"

#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <string.h>

#include "audit/base/pattern.h"
#include "linkstamp/base/text.h"
#include "schema/libcensus/report/grid.h"
#include "schema/libcensus/util/table.h"

enum {
    BAR_WIDTH = 10,
    TEXT_WIDTH_MIN = 18, /* before a column is left out */
    PATH_WIDTH_MIN = 24,
    CUT_WIDTH_MIN = 4, /* where none may be left out */
};

struct layout {
    struct grid grid;
    const PGresult *result;
    int figure; /* the result's column, or -1 */
};

static void column_release(struct grid_column *column)
{
    free(column->heading);
    strings_release(&column->cells);
}

static void layout_release(struct layout *layout)
{
    for (size_t i = 0; i < layout->grid.count; i++)
        column_release(&layout->grid.columns[i]);
    free(layout->grid.columns);
}

static char *cell_of(const PGresult *result, int row, int column)
{
    const char *value = PQgetvalue(result, row, column);
    if (!*value)
        return must(strdup(span_starts_with(span_of(PQfname(result, column)), SPAN("last_")) &&
                                   PQftype(result, column) == TYPE_TIMESTAMPTZ
                               ? "never"
                               : "-"));
    if (table_is_number(result, column))
        return terminal_number(strtod(value, NULL));
    if (PQftype(result, column) == TYPE_BOOLEAN)
        return must(strdup(*value == 't' ? "yes" : "no"));
    if (PQftype(result, column) == TYPE_TIMESTAMPTZ)
        return span_to_string(span_head(span_of(value), SPAN("2026-12-31").size));
    AUTO(buffer_release) struct buffer visible = {0};
    text_print_visible(buffer_open(&visible), span_of(value));
    return buffer_take(&visible);
}

/* The name that --columns takes, without what only pads it. */
static char *heading_of(struct span name)
{
    if (span_starts_with(name, SPAN("percent_of_")))
        return format("%%%.*s", SPAN_ARGUMENTS(span_skip(name, SPAN("percent_of_").size)));
    return span_to_string(name);
}

/* A column that says on every row that all is as usual only takes room. */
static bool is_worth_showing(const PGresult *result, int row, int column)
{
    if (PQftype(result, column) != TYPE_BOOLEAN)
        return !PQgetisnull(result, row, column);
    return *PQgetvalue(result, row, column) ==
           (strcmp(PQfname(result, column), "is_certain") == 0 ? 'f' : 't');
}

static void add_column(struct layout *layout, int source, bool even_if_empty)
{
    const PGresult *result = layout->result;
    struct grid_column column = {.heading = heading_of(span_of(PQfname(result, source))),
                                 .source = source,
                                 .is_right = table_is_number(result, source)};
    column.width = terminal_width_of(span_of(column.heading));
    bool has_any = PQftype(result, source) == TYPE_TIMESTAMPTZ;
    for (int row = 0; row < layout->grid.rows; row++) {
        AUTO_FREE char *cell = cell_of(result, row, source);
        int width = terminal_width_of(span_of(cell));
        column.width = width > column.width ? width : column.width;
        column.is_path |= *cell == '/';
        has_any |= is_worth_showing(result, row, source);
        strings_add(&column.cells, span_of(cell));
    }
    if (has_any || even_if_empty)
        *APPEND(layout->grid.columns, layout->grid.count) = column;
    else
        column_release(&column);
}

static int least_width(const struct layout *layout, const struct grid_column *column,
                       int text_width)
{
    int least = column->is_path && text_width == TEXT_WIDTH_MIN ? PATH_WIDTH_MIN : text_width;
    return PQftype(layout->result, column->source) == TYPE_TEXT && least < column->width
               ? least
               : column->width;
}

/* With all text cut to `text_width`. */
static int total_width(const struct layout *layout, int text_width)
{
    int total = -GRID_GAP;
    for (size_t i = 0; i < layout->grid.count; i++)
        total += least_width(layout, &layout->grid.columns[i], text_width) + GRID_GAP;
    return total;
}

static void leave_out_columns(struct layout *layout, int width, int text_width)
{
    struct grid *grid = &layout->grid;
    for (size_t i = grid->count; i > 1 && total_width(layout, text_width) > width; i--) {
        if (grid->columns[i - 1].source == layout->figure && text_width == TEXT_WIDTH_MIN)
            continue;
        column_release(&grid->columns[i - 1]);
        memmove(&grid->columns[i - 1], &grid->columns[i],
                (grid->count-- - i) * sizeof *grid->columns);
    }
}

/* Takes from the widest text, a column of the terminal at a time. Returns whether it took any. */
static bool narrow_text(struct layout *layout, int width)
{
    bool has_cut = false;
    for (int excess = total_width(layout, INT_MAX) - width; excess > 0; excess--) {
        struct grid_column *widest = NULL;
        for (size_t i = 0; i < layout->grid.count; i++) {
            struct grid_column *column = &layout->grid.columns[i];
            int weight = column->is_path ? 2 : 3;
            if (column->width > least_width(layout, column, CUT_WIDTH_MIN) &&
                (!widest || column->width * weight > widest->width * (widest->is_path ? 2 : 3)))
                widest = column;
        }
        if (!widest)
            break;
        widest->width--;
        has_cut = true;
    }
    return has_cut;
}

static void cut_cells(const struct terminal *terminal, struct grid_column *column)
{
    AUTO_FREE char *heading = column->heading;
    column->heading = terminal_cut(terminal, span_of(heading), column->width, false);
    for (size_t row = 0; row < column->cells.count; row++) {
        AUTO_FREE char *cell = column->cells.items[row];
        column->cells.items[row] =
            terminal_cut(terminal, span_of(cell), column->width, column->is_path);
    }
}

static void add_bars(struct layout *layout, const struct terminal *terminal)
{
    struct grid *grid = &layout->grid;
    struct grid_column bars = {.heading = must(strdup("")), .width = BAR_WIDTH, .is_bar = true};
    double most = 0;
    for (int row = 0; row < grid->rows; row++)
        most = fmax(most, strtod(PQgetvalue(layout->result, row, layout->figure), NULL));
    for (int row = 0; row < grid->rows; row++) {
        double figure = strtod(PQgetvalue(layout->result, row, layout->figure), NULL);
        AUTO(buffer_release) struct buffer bar = {0};
        buffer_open(&bar);
        for (long i = figure > 0 ? lround(fmax(1, BAR_WIDTH * figure / most)) : 0; i > 0; i--)
            fputs(terminal->has_unicode ? "\xe2\x96\x88" : "#", bar.stream);
        strings_add(&bars.cells, buffer_span(&bar));
    }
    size_t place = grid->count;
    for (*APPEND(grid->columns, grid->count) = bars;
         grid->columns[place - 1].source != layout->figure; place--)
        grid->columns[place] = grid->columns[place - 1];
    grid->columns[place] = bars;
}

static bool shows_figure(const struct layout *layout)
{
    for (size_t i = 0; i < layout->grid.count; i++)
        if (layout->grid.columns[i].source == layout->figure)
            return true;
    return false;
}

struct omissions screen_print(const struct screen *screen, const PGresult *result)
{
    const int bars_from = 60; /* the terminal's width */
    int rows = PQntuples(result) < screen->rows ? PQntuples(result) : screen->rows;
    AUTO(layout_release)
    struct layout layout = {
        {.rows = rows}, result, screen->figure ? PQfnumber(result, screen->figure) : -1};
    for (struct span rest = span_of(screen->columns), name; pattern_next(&rest, &name);) {
        AUTO_FREE char *text = span_to_string(name);
        add_column(&layout, PQfnumber(result, text), screen->keeps_all);
    }
    if (layout.figure >= 0 && !screen->keeps_all && !shows_figure(&layout))
        add_column(&layout, layout.figure, false);
    int width = screen->terminal.width;
    bool has_bars = shows_figure(&layout) && width >= bars_from;
    if (screen->keeps_all && total_width(&layout, TEXT_WIDTH_MIN) + GRID_GAP + BAR_WIDTH > width)
        has_bars = false;
    width -= has_bars ? GRID_GAP + BAR_WIDTH : 0;
    if (!screen->keeps_all)
        leave_out_columns(&layout, width, TEXT_WIDTH_MIN);
    leave_out_columns(&layout, width, CUT_WIDTH_MIN);
    struct omissions omissions = {PQnfields(result) - (int)layout.grid.count,
                                  narrow_text(&layout, width)};
    for (size_t i = 0; i < layout.grid.count; i++)
        cut_cells(&screen->terminal, &layout.grid.columns[i]);
    if (has_bars && shows_figure(&layout))
        add_bars(&layout, &screen->terminal);
    grid_print(&layout.grid, &screen->terminal);
    return omissions;
}

void screen_remark(const struct terminal *terminal, const char *pattern, ...)
{
    AUTO(buffer_release) struct buffer text = {0};
    AUTO(buffer_release) struct buffer visible = {0};
    va_list arguments;
    va_start(arguments, pattern);
    vfprintf(buffer_open(&text), pattern, arguments);
    va_end(arguments);
    text_print_visible(buffer_open(&visible), buffer_span(&text));
    terminal_wrap(stdout, terminal, buffer_span(&visible), 0);
}
