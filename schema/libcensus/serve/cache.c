#include "schema/libcensus/serve/cache.h"

#include <string.h>

#include "audit/base/sys.h"

#define QUICK (NANOSECONDS_PER_SECOND / 3)

enum {
    QUERIES_MAX = 4,  /* at one time */
    REST_FACTOR = 30, /* a slow query rests for so many times as long as it took */
    KEPT_ROWS_MAX = 1000000,
};

/* All static functions here are called with the mutex held. */
static void let_go(struct kept_result *result)
{
    if (result && --result->holders == 0) {
        PQclear(result->rows);
        free(result);
    }
}

void cache_hand_back(struct cache *cache, struct kept_result *result)
{
    pthread_mutex_lock(&cache->mutex);
    let_go(result);
    pthread_mutex_unlock(&cache->mutex);
}

static void forget(struct cache_entry *entry)
{
    free(entry->key);
    json_decref(entry->filters);
    let_go(entry->result);
    *entry = (struct cache_entry){0};
}

/* Quick ones go first, and then the one that has not been asked for the longest. */
static struct cache_entry *least_needed(struct cache *cache)
{
    struct cache_entry *least = NULL;
    for (struct cache_entry *entry = cache->entries; entry < cache->entries + CACHE_ENTRIES;
         entry++) {
        if (!entry->key || entry->is_loading || entry->waiters)
            continue;
        if (entry->cost < QUICK)
            return entry;
        least = !least || entry->used_at < least->used_at ? entry : least;
    }
    return least;
}

/* A free entry, once so many are forgotten that the rest keep to the limits; or NULL. */
static struct cache_entry *make_room(struct cache *cache)
{
    for (;;) {
        struct cache_entry *free_entry = NULL;
        long rows = 0;
        for (struct cache_entry *entry = cache->entries; entry < cache->entries + CACHE_ENTRIES;
             entry++) {
            free_entry = entry->key ? free_entry : entry;
            rows += entry->result ? PQntuples(entry->result->rows) : 0;
        }
        struct cache_entry *least =
            free_entry && rows <= KEPT_ROWS_MAX ? NULL : least_needed(cache);
        if (!least)
            return free_entry;
        forget(least);
    }
}

static struct cache_entry *entry_for(struct cache *cache, const struct page_table *table,
                                     json_t *filters)
{
    AUTO_FREE char *text = must(json_dumps(filters, JSON_SORT_KEYS));
    AUTO_FREE char *key = format("%s %s", table->name, text);
    for (struct cache_entry *entry = cache->entries; entry < cache->entries + CACHE_ENTRIES;
         entry++)
        if (entry->key && strcmp(entry->key, key) == 0)
            return entry;
    struct cache_entry *entry = make_room(cache);
    if (entry)
        *entry =
            (struct cache_entry){cache, TAKE(key), table, .filters = must(json_deep_copy(filters))};
    return entry;
}

/* `is_loading` is set. The mutex is free while the query runs. */
static bool load(struct cache_entry *entry, struct error *error)
{
    struct cache *cache = entry->cache;
    while (cache->queries >= QUERIES_MAX)
        pthread_cond_wait(&cache->changed, &cache->mutex);
    cache->queries++;
    pthread_mutex_unlock(&cache->mutex);
    uint64_t made_at = sys_clock(CLOCK_REALTIME);
    uint64_t start = sys_clock(CLOCK_MONOTONIC);
    PGresult *rows = source_query(cache->source, entry->table, entry->filters, error);
    pthread_mutex_lock(&cache->mutex);
    cache->queries--;
    entry->is_loading = false;
    pthread_cond_broadcast(&cache->changed);
    let_go(TAKE(entry->result));
    if (!rows)
        return false;
    entry->loaded_at = sys_clock(CLOCK_MONOTONIC);
    /* The page learns from the one table whether the database answers, so that is never kept. */
    entry->cost = strcmp(entry->table->name, "clusters") == 0 ? 0 : entry->loaded_at - start;
    entry->result = must(malloc(sizeof *entry->result));
    *entry->result = (struct kept_result){rows, made_at, 1};
    return true;
}

static void *renew(void *context)
{
    struct cache_entry *entry = context;
    struct cache *cache = entry->cache;
    struct error ignored; /* the next request finds no result, and meets the error itself */
    pthread_mutex_lock(&cache->mutex);
    load(entry, &ignored);
    pthread_mutex_unlock(&cache->mutex);
    return NULL;
}

static void renew_if_old(struct cache_entry *entry)
{
    pthread_t thread;
    if (entry->is_loading || entry->used_at - entry->loaded_at < REST_FACTOR * entry->cost)
        return;
    entry->is_loading = pthread_create(&thread, NULL, renew, entry) == 0;
    if (entry->is_loading)
        pthread_detach(thread);
}

static struct kept_result *get(struct cache_entry *entry, struct error *error)
{
    entry->used_at = sys_clock(CLOCK_MONOTONIC);
    if (entry->result && entry->cost >= QUICK) {
        renew_if_old(entry);
        return entry->result;
    }
    bool has_waited = entry->is_loading;
    for (entry->waiters++; entry->is_loading;)
        pthread_cond_wait(&entry->cache->changed, &entry->cache->mutex);
    entry->waiters--;
    if (has_waited && entry->result)
        return entry->result;
    entry->is_loading = true;
    return load(entry, error) ? entry->result : NULL;
}

struct kept_result *cache_get(struct cache *cache, const struct page_table *table, json_t *filters,
                              struct error *error)
{
    pthread_mutex_lock(&cache->mutex);
    struct cache_entry *entry = entry_for(cache, table, filters);
    struct kept_result *result = entry ? get(entry, error) : NULL;
    if (!entry)
        error_set(error, false, "too many queries are under way; try again");
    if (result)
        result->holders++;
    pthread_mutex_unlock(&cache->mutex);
    return result;
}
