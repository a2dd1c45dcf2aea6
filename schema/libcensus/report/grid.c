#include "schema/libcensus/report/grid.h"

#include <libsmartcols.h>

#define BOLD "\033[1m"
#define BLUE "\033[34m"

static void table_release(struct libscols_table **table)
{
    scols_unref_table(*table);
}

void grid_print(const struct grid *grid, const struct terminal *terminal)
{
    AUTO(table_release) struct libscols_table *table = must(scols_new_table());
    scols_table_set_termforce(table, SCOLS_TERMFORCE_NEVER); /* it would cut paths at their ends */
    scols_table_enable_noencoding(table, true);
    scols_table_enable_colors(table, terminal->has_colour);
    scols_table_set_column_separator(table, "  ");
    for (size_t i = 0; i < grid->count; i++) {
        const struct grid_column *its = &grid->columns[i];
        struct libscols_column *column = must(
            scols_table_new_column(table, its->heading, 0, its->is_right ? SCOLS_FL_RIGHT : 0));
        scols_cell_set_color(scols_column_get_header(column), BOLD);
    }
    for (int row = 0; row < grid->rows; row++) {
        struct libscols_line *line = must(scols_table_new_line(table, NULL));
        for (size_t i = 0; i < grid->count; i++) {
            scols_line_set_data(line, i, grid->columns[i].cells.items[row]);
            scols_cell_set_color(scols_line_get_cell(line, i),
                                 grid->columns[i].is_bar ? BLUE : NULL);
        }
    }
    scols_print_table(table);
}
