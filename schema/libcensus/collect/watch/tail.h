/* Reads each record as it reaches the spool, and consumes none. */
#pragma once

#include <sys/types.h>

#include "schema/libcensus/spool/event.h"

/* Start from all zero. */
struct tail {
    struct tailed_file *files;
    size_t count;
};

/* Opens the files that are new. They can then be read to their end, though a collector deletes
 * them. */
void tail_open_new(struct tail *tail, int folder);

/* Returns whether more is there already. */
bool tail_read(struct tail *tail, void (*take)(void *context, uid_t uid, const struct event *event),
               void *context);

void tail_release(struct tail *tail);
