/* Which of an output's code came from which archive, so that samples can tell once it is stripped.
 */
#pragma once

#include "linkstamp/wrap/members.h"

/* After members_find: fills in each archive's `code`. An output without symbols gets none. */
void code_ranges_find(struct findings *findings);
