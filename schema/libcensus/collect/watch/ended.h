/* Writes the records of watched processes that have ended. */
#pragma once

#include "schema/libcensus/collect/watch/watched.h"

/* Those whose status is awaited. Start from all zero. */
struct unreaped {
    struct watched *items;
    size_t count;
};

/* Appends its times, and its status if the kernel has that yet. Takes its descriptor over. */
void ended_record(struct unreaped *unreaped, const char *spool, const struct watched *watched);

/* Appends the status of each that has been reaped since. */
void ended_record_reaped(struct unreaped *unreaped, const char *spool);

void unreaped_release(struct unreaped *unreaped);
