/* Adds to the shared tables, with no lock and no system call. Each returns 0 if its table is full.
 */
#pragma once

#include "audit/timer/state.h"

/* The next number of a table. */
uint32_t table_take(uint32_t *count, uint32_t limit);

/* Zeroed memory. */
arena_offset arena_take(size_t size);

void object_add(struct span path, struct span directory, struct timing_object object);

uint32_t name_find(uint64_t key);

/* Fill in its key, and as many of its kind, address, mode and cannot_be_timed as apply. */
uint32_t name_add(struct timing_name name, struct span text);

/* Finds or adds a region, point or file. */
uint32_t name_of_text(enum name_kind kind, struct span text);

/* What the rules give a name that is new. False if none of them matches. */
bool mode_by_rules(struct span name, enum timing_mode *mode);

/* Finds or adds it. */
uint32_t site_of(uintptr_t address, uint32_t name, uint32_t caller);
