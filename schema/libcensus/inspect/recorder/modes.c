#include "schema/libcensus/inspect/recorder/modes.h"

#include "audit/base/atomic.h"
#include "audit/base/pattern.h"
#include "linkstamp/base/text.h"
#include "schema/libcensus/inspect/recorder/code_places.h"
#include "schema/libcensus/inspect/recorder/recorder.h"

void modes_copy_rules(struct timing_segment *segment)
{
    struct span rules = buffer_span(&recorder.rules);
    size_t known = segment->rules_size <= rules.size ? segment->rules_size : 0;
    span_copy(segment->rules + known, span_skip(rules, known));
    STORE(segment->rules_size, (uint32_t)rules.size);
}

static void note_matches(struct span rules, struct span name)
{
    while (rules.size) {
        struct span patterns = span_skip(span_take_until(&rules, '\n'), 1);
        for (struct span pattern; pattern_next(&patterns, &pattern);) {
            AUTO_FREE char *key = pattern_matches(pattern, name) ? text_from_bytes(pattern) : NULL;
            if (key)
                json_object_set_new(recorder.matched, key, json_true());
        }
    }
}

/* Routines are timed unless a rule says otherwise, and their names are costly to find. */
static bool has_rule_for_routines(struct span rules)
{
    bool has_one = rules.size > recorder.first_rules_size;
    while (rules.size)
        has_one |= span_take_until(&rules, '\n').data[0] < '0' + MODE_TIMED;
    return has_one;
}

static bool can_be_switched(const struct timing_name *name)
{
    return name->kind <= NAME_IO ? name->is_chosen : name->kind < NAME_FILE;
}

/* The timer has applied the first rules itself, to all but routines. */
static void follow_name(struct timing_segment *segment, uint32_t number, struct span rules)
{
    struct timing_name *name = &segment->names[number];
    struct span later = span_skip(rules, recorder.first_rules_size);
    if (name->kind != NAME_ROUTINE)
        rules = later;
    if (!rules.size || !can_be_switched(name))
        return;
    AUTO_FREE char *readable = name_text(segment, number);
    struct span texts[] = {span_of(readable), segment_text(segment, name->text)};
    enum timing_mode mode = name->mode;
    while (rules.size) {
        struct span rule = span_take_until(&rules, '\n');
        for (size_t i = 0; i < COUNT_OF(texts); i++)
            timing_rules_find(rule, texts[i], &mode);
    }
    STORE(name->mode, (uint8_t)mode);
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        note_matches(later, texts[i]);
}

void modes_follow(struct recording *recording)
{
    struct timing_segment *segment = recording->segment;
    struct span rules = buffer_span(&recorder.rules);
    if (!has_rule_for_routines(rules))
        return;
    uint32_t last = timing_last(&segment->name_count, TIMING_NAMES_MAX);
    while (recording->names_followed < last &&
           LOAD(segment->names[recording->names_followed + 1].is_ready))
        follow_name(segment, ++recording->names_followed, rules);
}

void modes_add_rule(struct span line)
{
    if (buffer_span(&recorder.rules).size + line.size >= TIMING_RULES_SIZE)
        return;
    fprintf(recorder.rules.stream, "%.*s\n", SPAN_ARGUMENTS(line));
    for (size_t i = 0; i < recorder.recording_count; i++) {
        struct recording *recording = recorder.recordings[i];
        modes_copy_rules(recording->segment);
        recording->names_followed = 0;
        modes_follow(recording);
    }
}
