/* Finds conditions that are well formed, and yet can hardly match on this node. */
#pragma once

#include "linkstamp/base/memory.h"

/* Adds "path:line: warning: what is doubtful; the way out" for each. */
void config_warnings_find(const char *path, struct span text, struct strings *warnings);
