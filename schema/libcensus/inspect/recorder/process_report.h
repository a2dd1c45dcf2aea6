/* What has been measured in one process. The recorder's lock must be held. */
#pragma once

#include <jansson.h>

#include "schema/libcensus/inspect/recorder/recording.h"

/* NULL for one that has not started. */
json_t *process_report(struct recording *recording, bool is_gone);
