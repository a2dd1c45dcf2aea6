/* Numbers what the events of a trace refer to, and at the end writes its global definitions. */
#pragma once

#include <otf2/otf2.h>

#include "schema/libcensus/trace/writer/processes.h"
#include "schema/libcensus/util/map.h"

enum {
    COUNTERS_METRIC = 0,
    KIND_OF_MARK = NAME_FILE + 1, /* a region that tells of a trap, or of the trace's end */
};

/* Start from all zero. */
struct definitions {
    struct map strings;
    struct map regions;
    struct map files;
    struct map communicators;
};

OTF2_StringRef define_string(struct definitions *definitions, const char *text);

/* `kind` is an enum name_kind. `place` has the file and line, or is NULL. */
OTF2_RegionRef define_region(struct definitions *definitions, const char *name, int kind,
                             const json_t *place);

OTF2_IoHandleRef define_file(struct definitions *definitions, const char *path);

/* `runs` are as in a report. OTF2_UNDEFINED_COMM where a member is of another world. */
OTF2_CommRef define_communicator(struct definitions *definitions, const struct process *process,
                                 const json_t *runs);

void definitions_write(struct definitions *definitions, OTF2_GlobalDefWriter *writer,
                       const struct layout *layout, const json_t *counters, uint64_t length);
