/*
 * The results of the page's queries. One that was quick is asked for anew each time. A slow one is
 * kept, and renewed in the background while it is still being asked for.
 */
#pragma once

#include <pthread.h>

#include "schema/libcensus/serve/source.h"

enum {
    CACHE_ENTRIES = 96
};

struct kept_result {
    PGresult *rows;
    uint64_t made_at; /* nanoseconds since 1970 */
    int holders;
};

struct cache_entry {
    struct cache *cache;
    char *key; /* NULL where the entry is free */
    const struct page_table *table;
    json_t *filters;
    struct kept_result *result;
    uint64_t cost; /* in nanoseconds, as are these two on the monotonic clock */
    uint64_t loaded_at;
    uint64_t used_at;
    bool is_loading;
    int waiters;
};

struct cache {
    struct source *source;
    pthread_mutex_t mutex;
    pthread_cond_t changed;
    int queries; /* that are running */
    struct cache_entry entries[CACHE_ENTRIES];
};

#define CACHE_OF(its_source)                                        \
    {                                                               \
        .source = (its_source), .mutex = PTHREAD_MUTEX_INITIALIZER, \
        .changed = PTHREAD_COND_INITIALIZER                         \
    }

/* The caller hands the result back. */
struct kept_result *cache_get(struct cache *cache, const struct page_table *table, json_t *filters,
                              struct error *error);
void cache_hand_back(struct cache *cache, struct kept_result *result);
