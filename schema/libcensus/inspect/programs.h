/* The programs in lib/libcensus that need further libraries. */
#pragma once

#include "linkstamp/base/error.h"

/* Each returns its path, for the caller to free; NULL if this build lacks it. */
char *stack_reader_find(struct error *error);
char *profiler_find(struct error *error);
char *recorder_find(struct error *error);
char *trace_writer_find(struct error *error);
