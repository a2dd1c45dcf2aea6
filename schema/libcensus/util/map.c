#include "schema/libcensus/util/map.h"

#include <search.h>
#include <string.h>

#include "audit/record/record.h"
#include "linkstamp/base/memory.h"

/* The value follows it, and the key's bytes follow that. */
struct node {
    uint64_t hash; /* since keys are long, and often begin alike */
    struct span key;
    max_align_t value[];
};

static int compare_nodes(const void *left, const void *right)
{
    const struct node *a = left;
    const struct node *b = right;
    if (a->hash != b->hash)
        return a->hash < b->hash ? -1 : 1;
    if (a->key.size != b->key.size)
        return a->key.size < b->key.size ? -1 : 1;
    return a->key.size ? memcmp(a->key.data, b->key.data, a->key.size) : 0;
}

void *map_find(const struct map *map, struct span key)
{
    struct node **found =
        tfind(&(struct node){.hash = record_hash(key, 0), .key = key}, &map->tree, compare_nodes);
    return found ? (*found)->value : NULL;
}

void *map_get(struct map *map, struct span key, size_t value_size, bool *is_new)
{
    void *found = map_find(map, key);
    *is_new = !found;
    if (found)
        return found;
    size_t size = sizeof(struct node) + value_size + key.size;
    struct node *node = must(calloc(1, size));
    char *key_bytes = (char *)node->value + value_size;
    span_copy(key_bytes, key);
    node->hash = record_hash(key, 0);
    node->key = (struct span){key_bytes, key.size};
    must(tsearch(node, &map->tree, compare_nodes));
    *APPEND(map->values, map->count) = node->value;
    map->bytes += size;
    return node->value;
}

void map_release(struct map *map)
{
    tdestroy(map->tree, free);
    free(map->values);
    *map = (struct map){0};
}
