#include "schema/libcensus/inspect/recorder/pointers.h"

#include "audit/base/atomic.h"
#include "audit/base/pattern.h"
#include "linkstamp/base/json.h"
#include "linkstamp/base/text.h"
#include "schema/libcensus/inspect/recorder/code_places.h"
#include "schema/libcensus/inspect/recorder/recorder.h"
#include "schema/libcensus/inspect/timing/run_directory.h"

static void mark_rows(json_t *rows, const json_t *functions, bool is_any)
{
    size_t i;
    json_t *row;
    json_array_foreach (rows, i, row) {
        json_int_t kind = json_number_in(row, "kind");
        if (kind != NAME_FUNCTION && kind != NAME_IO)
            continue;
        if (is_any || json_object_get(functions, json_text_in(row, "function")))
            json_object_set_new(row, "has_pointer", json_true());
    }
}

static bool is_named_exactly(struct span symbol)
{
    struct span rules = buffer_span(&recorder.rules);
    while (rules.size) {
        struct span patterns = span_skip(span_take_until(&rules, '\n'), 1);
        for (struct span pattern; pattern_next(&patterns, &pattern);)
            if (span_equals(pattern, symbol))
                return true;
    }
    return false;
}

void pointers_report(struct timing_segment *segment, json_t *report)
{
    json_auto_t *functions = must(json_object());
    json_t *first_few = must(json_object());
    uint32_t last = timing_last(&segment->name_count, TIMING_NAMES_MAX);
    for (uint32_t number = 1; number <= last; number++) {
        const struct timing_name *name = &segment->names[number];
        if (!LOAD(name->is_ready) || name->kind != NAME_POINTER || name->is_redirected)
            continue;
        AUTO_FREE char *bytes = name_text(segment, number);
        AUTO_FREE char *text = text_from_bytes(span_of(bytes));
        json_object_set_new(functions, text, json_true());
        bool is_exact = is_named_exactly(segment_text(segment, name->text));
        if (is_exact || json_object_size(first_few) <= POINTERS_IN_A_REMARK)
            json_object_set_new(first_few, text, json_boolean(is_exact));
    }
    json_object_set_new(report, "pointers", first_few);
    mark_rows(json_object_get(report, "rows"), functions,
              LOAD(segment->pointer_count) > TIMING_POINTERS_MAX);
}
