/* The terminal on stdout, and text that fits it. All text here is UTF-8. */
#pragma once

#include "linkstamp/base/memory.h"

struct terminal {
    int width;
    bool has_colour;
    bool has_unicode;
};

/* Where stdout is no terminal, one of 100 plain columns. */
struct terminal terminal_find(void);

int terminal_width_of(struct span text);

/* How many bytes from the text's start fit into this width. */
size_t terminal_fitting(struct span text, int width);

/* The text with its middle, or else its end, left out so that it fits. It is the caller's to free.
 */
char *terminal_cut(const struct terminal *terminal, struct span text, int width, bool in_middle);

/* Breaks lines at blanks where it can. The cursor is at `indent`, and further lines start there. */
void terminal_wrap(FILE *stream, const struct terminal *terminal, struct span text, int indent);

/* Such as 1,234,567 or 12.25, for the caller to free. */
char *terminal_number(double number);
