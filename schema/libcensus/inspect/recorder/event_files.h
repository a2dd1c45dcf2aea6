/* Keeps the events of a process's threads in the trace's directory, as they came. */
#pragma once

#include "audit/base/span.h"

/* Start from all zero. */
struct event_files {
    struct event_file *by_thread;
    size_t count;
    const char *problem; /* why they end early; or NULL */
};

/* False once no more can be kept. */
bool event_files_add(struct event_files *files, const char *key, uint32_t thread,
                     struct span events);

void event_files_release(struct event_files *files);
