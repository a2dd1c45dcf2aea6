/* Reads CSV text whose lines end in LF. */
#pragma once

#include "linkstamp/base/memory.h"

/*
 * Takes one row off `text`, and adds its cells, one at least, without the blanks around them.
 * False if a quote is never closed.
 */
bool csv_next_row(struct span *text, char separator, struct strings *cells);
