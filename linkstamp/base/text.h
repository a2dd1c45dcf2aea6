/* Users' bytes as text. */
#pragma once

#include <stdio.h>

#include "audit/base/span.h"

/*
 * As valid UTF-8, such that different bytes give different text: NUL and each byte that is not
 * UTF-8 become \xNN, and so does a backslash that would read as the start of that.
 */
char *text_from_bytes(struct span bytes);

/* For a terminal: control characters, and bytes that are not UTF-8, are printed as \xNN. */
void text_print_visible(FILE *stream, struct span bytes);

/* As one word of a POSIX shell, quoted if it needs that. */
void text_print_shell_word(FILE *stream, struct span word);

char *text_hexadecimal(struct span bytes);

/* As 2026-12-25T05:21:50.123456Z. */
char *text_time(uint64_t nanoseconds);
