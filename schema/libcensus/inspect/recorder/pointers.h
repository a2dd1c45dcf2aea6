/* The chosen functions whose addresses a process has. Calls through a pointer are not seen. */
#pragma once

#include <jansson.h>

#include "audit/record/timing.h"

/*
 * Marks their rows in its report. Its "pointers" gets those that the user has named exactly, as
 * true, and the first few others.
 */
void pointers_report(struct timing_segment *segment, json_t *report);
