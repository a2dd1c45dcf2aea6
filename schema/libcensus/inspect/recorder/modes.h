/* Keeps the mode of each name as the rules say. The recorder's lock must be held. */
#pragma once

#include "schema/libcensus/inspect/recorder/recording.h"

void modes_copy_rules(struct timing_segment *segment);

/* Applies the rules to the names that are new since the last call. */
void modes_follow(struct recording *recording);

/* For all processes, present and to come. The line has no newline. */
void modes_add_rule(struct span line);
