#include "audit/timer/tables.h"

#define GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)

uint32_t table_take(uint32_t *count, uint32_t limit)
{
    uint32_t number = LOAD(*count) < limit ? FETCH_ADD(*count, 1) + 1 : limit;
    if (number < limit)
        return number;
    STORE(timer.segment->is_partial, true);
    return 0;
}

arena_offset arena_take(size_t size)
{
    struct timing_segment *segment = timer.segment;
    size = (size + CACHE_LINE_SIZE - 1) / CACHE_LINE_SIZE * CACHE_LINE_SIZE;
    uint32_t start = LOAD(segment->arena_end);
    while (start + size <= segment->size)
        if (REPLACE(segment->arena_end, start, (uint32_t)(start + size)))
            return start;
    STORE(segment->is_partial, true);
    return 0;
}

/* With a directory, the two are joined to a path. */
static struct timing_text keep_text(struct span directory, struct span text)
{
    struct span slash = directory.size ? SPAN("/") : NO_SPAN;
    size_t size = directory.size + slash.size + text.size;
    arena_offset start = size ? arena_take(size) : 0;
    if (!start)
        return (struct timing_text){0, 0};
    span_copy(span_copy(span_copy((char *)timer.segment + start, directory), slash), text);
    return (struct timing_text){start, (uint32_t)size};
}

/* Their figures stay, but they are not found again. */
static void retire(uint32_t object)
{
    struct timing_segment *segment = timer.segment;
    for (uint32_t name = timing_last(&segment->name_count, TIMING_NAMES_MAX); name; name--)
        if (segment->names[name].object == object)
            STORE(segment->names[name].key, 0);
    for (uint32_t site = timing_last(&segment->site_count, TIMING_SITES_MAX); site; site--)
        if (segment->sites[site].object == object)
            STORE(segment->sites[site].is_retired, true);
    FETCH_ADD(timer.generation, 1);
}

/* As when a library is closed and opened again. */
static bool is_known(struct span path, const struct timing_object *object)
{
    const struct timing_object *known =
        &timer.segment->objects[timing_object_at(timer.segment, object->start)];
    return known->start == object->start && known->end == object->end &&
           span_ends_with(
               (struct span){(char *)timer.segment + known->path.start, known->path.size}, path);
}

void object_add(struct span path, struct span directory, struct timing_object object)
{
    struct timing_segment *segment = timer.segment;
    if (is_known(path, &object))
        return;
    for (uint32_t old = timing_last(&segment->object_count, TIMING_OBJECTS_MAX); old; old--)
        if (segment->objects[old].start < object.end && object.start < segment->objects[old].end)
            retire(old);
    uint32_t number = table_take(&segment->object_count, TIMING_OBJECTS_MAX);
    if (!number)
        return;
    object.path = keep_text(directory, path);
    segment->objects[number] = object;
    STORE(segment->objects[number].is_ready, true);
}

static size_t first_place(uint64_t key, size_t places)
{
    return (key * GOLDEN_RATIO >> 32) % places;
}

/* Threads that race may give a name or site two numbers. Their reader adds them up. */
static void index_add(uint32_t *index, size_t places, uint64_t key, uint32_t number)
{
    size_t place = first_place(key, places);
    for (uint32_t found = 0; !REPLACE(index[place], found, number); found = 0)
        place = (place + 1) % places;
}

uint32_t name_find(uint64_t key)
{
    const struct timing_segment *segment = timer.segment;
    const size_t places = COUNT_OF(segment->name_index);
    for (size_t place = first_place(key, places);; place = (place + 1) % places) {
        uint32_t number = LOAD(segment->name_index[place]);
        if (!number || segment->names[number].key == key)
            return number;
    }
}

uint32_t name_add(struct timing_name name, struct span text)
{
    struct timing_segment *segment = timer.segment;
    uint32_t number = table_take(&segment->name_count, TIMING_NAMES_MAX);
    if (!number)
        return 0;
    name.text = keep_text(NO_SPAN, text);
    name.object = timing_object_at(segment, name.address);
    segment->names[number] = name;
    STORE(segment->names[number].is_ready, true);
    index_add(segment->name_index, COUNT_OF(segment->name_index), name.key, number);
    return number;
}

bool mode_by_rules(struct span name, enum timing_mode *mode)
{
    const struct timing_segment *segment = timer.segment;
    return timing_rules_find((struct span){segment->rules, LOAD(segment->rules_size)}, name, mode);
}

uint32_t name_of_text(enum name_kind kind, struct span text)
{
    uint64_t key = record_hash(text, kind);
    uint32_t number = name_find(key);
    if (number)
        return number;
    enum timing_mode mode = timer.segment->has_trace ? MODE_TRACED : MODE_TIMED;
    mode_by_rules(text, &mode);
    return name_add(
        (struct timing_name){
            .key = key, .kind = kind, .mode = mode, .cannot_be_timed = kind == NAME_POINT},
        text);
}

RARE static uint32_t add_site(uint64_t key, uintptr_t address, uint32_t name, uint32_t caller)
{
    struct timing_segment *segment = timer.segment;
    uint32_t number = table_take(&segment->site_count, TIMING_SITES_MAX);
    if (!number)
        return 0;
    segment->sites[number] =
        (struct timing_site){address, name, caller, .object = timing_object_at(segment, address)};
    STORE(segment->sites[number].is_ready, true);
    index_add(segment->site_index, COUNT_OF(segment->site_index), key, number);
    return number;
}

uint32_t site_of(uintptr_t address, uint32_t name, uint32_t caller)
{
    const struct timing_segment *segment = timer.segment;
    const size_t places = COUNT_OF(segment->site_index);
    uint64_t key = address ^ (uint64_t)name << 16 ^ (uint64_t)caller << 32;
    for (size_t place = first_place(key, places);; place = (place + 1) % places) {
        uint32_t number = LOAD(segment->site_index[place]);
        if (!number)
            return add_site(key, address, name, caller);
        const struct timing_site *site = &segment->sites[number];
        if (site->address == address && site->name == name && site->caller == caller &&
            !site->is_retired)
            return number;
    }
}
