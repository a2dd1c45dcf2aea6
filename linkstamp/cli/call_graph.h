/* linkstamp show --calls */
#pragma once

#include "linkstamp/base/json.h"
#include "linkstamp/families/families.h"

/* `binary` is as `show --json` prints it. */
void call_graph_print(json_t *binary, bool as_dot);
