/* What the events of an archive tell. */
#pragma once

#include "schema/libcensus/trace/reader/timeline.h"

/* Reads them all, with a thread for each processor, and adds "functions" and "metrics". */
bool events_summarize(const struct archive *archive, const struct timeline *timeline, json_t *trace,
                      struct error *error);

/* The path that the first event names, if that is the start of a program; else empty. */
const char *events_program(const struct archive *archive);
