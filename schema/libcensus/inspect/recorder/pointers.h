/* The chosen functions whose addresses a process has. Calls through a pointer are not seen. */
#pragma once

#include <jansson.h>

#include "audit/record/timing.h"

/* Marks their rows in its report, and lists the first few there. */
void pointers_report(struct timing_segment *segment, json_t *report);
