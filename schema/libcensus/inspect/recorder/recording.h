/* What the recorder keeps of one program in one process, with its forked children. */
#pragma once

#include <sys/types.h>

#include "audit/record/timing.h"
#include "schema/libcensus/inspect/recorder/data_objects.h"
#include "schema/libcensus/inspect/recorder/event_files.h"

struct recording {
    pid_t pid;
    int64_t rank; /* by its launcher's variables; negative for none */
    char *key;
    int segment_id;
    struct timing_segment *segment;
    uint64_t last_seen; /* ticks */
    uint32_t names_followed;
    uint32_t sites_followed;
    struct event_files files;
    struct data_objects data;
};
