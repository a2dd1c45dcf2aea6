/* Finds the script that a program interprets. */
#pragma once

#include "audit/base/span.h"

/* As it was named, with a NUL after it; else empty. For "#!", it is process_exec_name() itself. */
struct span script_find(struct span executable);
