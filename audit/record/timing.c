#include "audit/record/timing.h"

#include "audit/base/atomic.h"
#include "audit/base/pattern.h"

bool timing_rules_find(struct span rules, struct span name, enum timing_mode *mode)
{
    bool is_found = false;
    while (rules.size) {
        struct span rule = span_take_until(&rules, '\n');
        if (pattern_list_matches(span_skip(rule, 1), name)) {
            *mode = (enum timing_mode)(rule.data[0] - '0');
            is_found = true;
        }
    }
    return is_found;
}

/* The latest, since a library may take the place of one that was closed. */
uint32_t timing_object_at(const struct timing_segment *segment, uint64_t address)
{
    uint32_t number = timing_last(&segment->object_count, TIMING_OBJECTS_MAX);
    for (; number; number--) {
        const struct timing_object *object = &segment->objects[number];
        if (LOAD(object->is_ready) && address >= object->start && address < object->end)
            break;
    }
    return number;
}
