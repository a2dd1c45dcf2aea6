/* For a build without libsmartcols. */
#include "schema/libcensus/report/grid.h"

void grid_print(const struct grid *grid, const struct terminal *terminal)
{
    (void)terminal;
    for (int row = -1; row < grid->rows; row++) {
        for (size_t i = 0; i < grid->count; i++) {
            const struct grid_column *column = &grid->columns[i];
            const char *cell = row < 0 ? column->heading : column->cells.items[row];
            int padding = column->width - terminal_width_of(span_of(cell));
            printf("%*s%s%*s", (i ? GRID_GAP : 0) + (column->is_right ? padding : 0), "", cell,
                   column->is_right ? 0 : padding, "");
        }
        putchar('\n');
    }
}
