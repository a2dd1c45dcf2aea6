/* All that is stored of a trace, from its files. */
#pragma once

#include <jansson.h>

#include "linkstamp/base/error.h"

/* An object for census.add_trace. With `reads_whole`, each file gets a checksum. */
json_t *trace_read(const char *anchor, bool with_statistics, bool reads_whole, struct error *error);

/* Its definitions and statistics, and the "timeline" of reader/timeline.h. */
json_t *trace_read_timeline(const char *anchor, struct error *error);
