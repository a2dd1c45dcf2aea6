/*
 * A table of symbols' names, for when there are very many. It keeps a 64-bit hash of each and not
 * the name, so the file that held that may be closed. Start from all zero.
 */
#pragma once

#include "audit/base/span.h"

struct name_table {
    struct name_slot *slots;
    size_t capacity;
    size_t count;
};

/* The value of a name, which is 0 where the name is new. Valid until the next is added. */
uint64_t *name_table_add(struct name_table *table, struct span name);

/* The value of a name, or NULL. */
uint64_t *name_table_find(const struct name_table *table, struct span name);

void name_table_release(struct name_table *table);
