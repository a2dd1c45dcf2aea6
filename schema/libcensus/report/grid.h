/* Prints cells that have been cut to their columns' widths. */
#pragma once

#include "schema/libcensus/util/terminal.h"

enum {
    GRID_GAP = 2
};

struct grid_column {
    char *heading;
    struct strings cells;
    int width;
    int source; /* the column of the result */
    bool is_right;
    bool is_path;
    bool is_bar;
};

struct grid {
    struct grid_column *columns;
    size_t count;
    int rows;
};

void grid_print(const struct grid *grid, const struct terminal *terminal);
