/* A map from bytes to values of one size, on glibc's balanced trees. Start from all zero. */
#pragma once

#include "audit/base/span.h"

struct map {
    void *tree;
    void **values; /* in the order of their arrival */
    size_t count;
    size_t bytes; /* of keys and values */
};

/* The value for this key. A new one is all zero, and sets `is_new`. */
void *map_get(struct map *map, struct span key, size_t value_size, bool *is_new);

/* The value for this key, or NULL. */
void *map_find(const struct map *map, struct span key);

void map_release(struct map *map);
