#include "linkstamp/base/names.h"

#include "audit/record/record.h"
#include "linkstamp/base/memory.h"

enum {
    FIRST_CAPACITY = 64,
    SMALL_CAPACITY = 1 << 16,
};

struct name_slot {
    uint64_t hash; /* 0 in a free one */
    uint64_t value;
};

static uint64_t hash_of(struct span name)
{
    uint64_t hash = record_hash(name, 0);
    return hash ? hash : 1;
}

static struct name_slot *slot_for(const struct name_table *table, uint64_t hash)
{
    size_t at = hash & (table->capacity - 1);
    while (table->slots[at].hash && table->slots[at].hash != hash)
        at = (at + 1) & (table->capacity - 1);
    return &table->slots[at];
}

static void grow(struct name_table *table)
{
    struct name_table old = *table;
    size_t factor = old.capacity < SMALL_CAPACITY ? 4 : 2;
    table->capacity = old.capacity ? factor * old.capacity : FIRST_CAPACITY;
    table->slots = must(calloc(table->capacity, sizeof *table->slots));
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].hash)
            *slot_for(table, old.slots[i].hash) = old.slots[i];
    free(old.slots);
}

uint64_t *name_table_add(struct name_table *table, struct span name)
{
    if (4 * table->count >= 3 * table->capacity)
        grow(table);
    uint64_t hash = hash_of(name);
    struct name_slot *slot = slot_for(table, hash);
    table->count += !slot->hash;
    slot->hash = hash;
    return &slot->value;
}

uint64_t *name_table_find(const struct name_table *table, struct span name)
{
    struct name_slot *slot = table->count ? slot_for(table, hash_of(name)) : NULL;
    return slot && slot->hash ? &slot->value : NULL;
}

void name_table_release(struct name_table *table)
{
    free(table->slots);
    *table = (struct name_table){0};
}
