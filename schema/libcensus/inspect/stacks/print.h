/* Merged stacks for people, and for flame graphs. */
#pragma once

#include "schema/libcensus/inspect/stacks/merged.h"

/* One tree, with the branches of the fewest ranks first. `is_full` shortens no list of ranks. */
void print_tree(struct merged *merged, bool is_full);

/* A line for each distinct stack: its calls with semicolons between them, and its samples. */
void print_folded(const struct merged *merged);

/* Names the processes and nodes whose stacks are missing. */
void print_problems(FILE *stream, struct merged *merged, bool is_full);
