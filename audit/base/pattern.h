/* Lists of patterns, as the configuration holds them. */
#pragma once

#include "audit/base/span.h"

/* Without blanks at either end, nor no-break spaces or byte order marks. */
struct span pattern_trim(struct span text);

/* Takes the next item off a list. Commas and blanks separate; quotes hold an item together. */
bool pattern_next(struct span *list, struct span *item);

/* `*` stands for any bytes, slashes too, and `?` for one. */
bool pattern_matches(struct span pattern, struct span text);

bool pattern_list_matches(struct span list, struct span text);
