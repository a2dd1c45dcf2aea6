/* Merged stacks as JSON, for users and from node to node. docs/crashes.md has the format. */
#pragma once

#include "schema/libcensus/inspect/stacks/merged.h"

json_t *merged_to_json(struct merged *merged);

/* False if the text is not such JSON. */
bool merged_add_json(struct merged *merged, struct span text);
