/* Reads CSV text whose lines end in LF. */
#pragma once

#include "linkstamp/base/memory.h"

/*
 * Takes one row off `text`, and adds its cells without the blanks around them. An empty line has
 * none. False if a quote is never closed, or text follows a closing one.
 */
bool csv_next_row(struct span *text, char separator, struct strings *cells);
