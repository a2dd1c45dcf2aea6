/* An OTF2 archive and its global definitions. */
#pragma once

#include <jansson.h>
#include <otf2/otf2.h>

#include "linkstamp/base/error.h"
#include "linkstamp/base/memory.h"
#include "schema/libcensus/util/map.h"

/* Values by the number of their definition; 0 where there is none. */
struct by_reference {
    uint32_t *values;
    size_t count;
};

struct location {
    OTF2_LocationRef reference;
    uint64_t events;
    OTF2_StringRef name;
    OTF2_LocationGroupRef group;
};

struct metric {
    const char *name;
    const char *unit;
    double scale;
    bool is_accumulated;
};

/* The members of a class of metrics, or of an instance of one. */
struct metric_class {
    size_t count;
    uint32_t members[UINT8_MAX]; /* numbers of metrics */
};

struct tree_node {
    OTF2_StringRef name;
    OTF2_StringRef kind;
    OTF2_SystemTreeNodeRef parent;
    bool has_process;
};

/*
 * Strings, functions, metrics, classes and nodes are numbered from 1, in the order of their
 * lists.
 */
struct archive {
    const char *anchor;
    OTF2_Reader *reader;
    bool is_past_limit;
    uint64_t ticks_per_second;
    uint64_t first_tick;
    uint64_t ticks;
    uint64_t started_at; /* in nanoseconds since 1970; 0 if unknown */
    uint64_t processes;
    uint64_t regions;
    struct strings paradigms;
    struct strings strings;
    struct strings functions; /* the distinct names of regions */
    struct map function_numbers;
    struct location *locations;
    size_t location_count;
    struct metric *metrics;
    size_t metric_count;
    struct metric_class *classes;
    size_t class_count;
    struct tree_node *nodes;
    size_t node_count;
    struct by_reference string_of, function_of_region, function_of_context, metric_of, class_of,
        node_of;
    struct by_reference name_of_group; /* a string's reference, plus 1 */
    struct by_reference is_mark; /* by function: it is the recorder's own, and not the program's */
};

static inline uint32_t by_reference(const struct by_reference *table, uint32_t reference)
{
    return reference < table->count ? table->values[reference] : 0;
}

/* The library's first for this thread since the last call. */
const char *archive_take_complaint(void);

OTF2_Reader *archive_open(const char *anchor, struct error *error);
bool archive_read_definitions(struct archive *archive, struct error *error);

/* Empty for one that is not defined. */
const char *archive_string(const struct archive *archive, OTF2_StringRef reference);
