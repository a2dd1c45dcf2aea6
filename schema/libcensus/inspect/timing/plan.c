#include "schema/libcensus/inspect/timing/plan.h"

#include <linux/perf_event.h>

#include "audit/base/pattern.h"
#include "audit/record/io_functions.h"
#include "audit/record/perf_counter.h"
#include "schema/libcensus/inspect/timing/counter_names.h"

#define TRACED_BY_DEFAULT "MPI_* " IO_FUNCTIONS

enum {
    HARDWARE_PERIOD = 10007, /* a prime, so that it keeps step with no loop */
};

struct rule {
    struct span pattern;
    size_t letters; /* SIZE_MAX where it has no wildcard */
    enum timing_mode mode;
    bool is_default;
};

struct rules {
    struct rule *items;
    size_t count;
};

static void add_rules(struct rules *rules, const char *typed, enum timing_mode mode,
                      bool is_default)
{
    struct span list = span_of(typed);
    for (struct span pattern; pattern_next(&list, &pattern);) {
        size_t letters = 0;
        for (size_t i = 0; i < pattern.size; i++)
            letters += pattern.data[i] != '*' && pattern.data[i] != '?';
        if (span_index(pattern, '\n') == pattern.size)
            *APPEND(rules->items, rules->count) = (struct rule){
                pattern, letters == pattern.size ? SIZE_MAX : letters, mode, is_default};
    }
}

static int compare_rules(const void *left, const void *right)
{
    const struct rule *a = left;
    const struct rule *b = right;
    if (a->is_default != b->is_default)
        return b->is_default - a->is_default;
    if (a->letters != b->letters)
        return a->letters < b->letters ? -1 : 1;
    return (int)a->mode - (int)b->mode;
}

/* A trace's own rules give way to the user's, but for one that names all functions. */
static void print_rules(FILE *stream, const struct mode_choices *choices, const char *prefix,
                        bool has_trace)
{
    struct rules rules = {0};
    if (has_trace)
        add_rules(&rules, TRACED_BY_DEFAULT, MODE_TRACED, true);
    for (enum timing_mode mode = MODE_OFF; mode <= MODE_TRACED; mode++)
        for (size_t i = 0; i < choices->patterns[mode].count; i++)
            add_rules(&rules, choices->patterns[mode].items[i],
                      has_trace && mode == MODE_TIMED ? MODE_TRACED : mode, false);
    for (size_t i = 0; i < rules.count; i++)
        rules.items[i].is_default |= !rules.items[i].letters;
    if (rules.count)
        qsort(rules.items, rules.count, sizeof *rules.items, compare_rules);
    for (size_t i = 0; i < rules.count; i++) {
        struct span pattern = rules.items[i].pattern;
        char quote = span_contains(pattern, SPAN("\"")) ? '\'' : '"';
        fprintf(stream, "%s%d%c%.*s%c\n", prefix, rules.items[i].mode, quote,
                SPAN_ARGUMENTS(pattern), quote);
    }
    free(rules.items);
}

void mode_choices_print(FILE *stream, const struct mode_choices *choices, const char *prefix)
{
    print_rules(stream, choices, prefix, false);
}

bool mode_choices_are_given(const struct mode_choices *choices)
{
    size_t count = 0;
    for (enum timing_mode mode = MODE_OFF; mode <= MODE_TRACED; mode++)
        count += choices->patterns[mode].count;
    return count > 0;
}

void mode_choices_release(struct mode_choices *choices)
{
    for (enum timing_mode mode = MODE_OFF; mode <= MODE_TRACED; mode++)
        strings_release(&choices->patterns[mode]);
}

bool timing_is_wanted(const struct timing_options *options)
{
    return options->modes.patterns[MODE_OFF].count || options->modes.patterns[MODE_TIMED].count ||
           options->counters.count || options->data_event || options->trace || options->has_regions;
}

static json_t *describe_counter(struct span name, struct timing_counter counter)
{
    return must(json_pack("{s:o, s:I, s:I}", "name", json_bytes(name), "type",
                          (json_int_t)counter.type, "config", (json_int_t)counter.config));
}

static bool add_counter(json_t *counters, struct span name, struct error *error)
{
    struct timing_counter counter;
    if (!counter_named(name, &counter, error))
        return false;
    for (size_t i = 0; i < json_array_size(counters); i++)
        if (span_equals(json_member(json_array_get(counters, i), "name"), name))
            return true;
    if (json_array_size(counters) == TIMING_COUNTERS_MAX)
        return FAIL_USAGE(error, "--counters takes at most %d", TIMING_COUNTERS_MAX);
    struct error lack;
    if (counter_check(name, counter, &lack))
        json_array_append_new(counters, describe_counter(name, counter));
    else
        print_warning("%s", lack.text);
    return true;
}

static bool add_data_event(json_t *plan, struct span name, struct error *error)
{
    struct timing_counter event;
    if (!counter_named(name, &event, error))
        return false;
    bool is_software = event.type == PERF_TYPE_SOFTWARE;
    if (is_software && !span_contains(name, SPAN("faults")))
        return FAIL_USAGE(
            error, "%.*s has no address; --by-data takes page-faults, or an event of the memory",
            SPAN_ARGUMENTS(name));
    struct error lack;
    if (!counter_check(name, event, &lack)) {
        print_warning("%s", lack.text);
        return true;
    }
    json_t *data = describe_counter(name, event);
    json_object_set_new(data, "period", json_integer(is_software ? 1 : HARDWARE_PERIOD));
    json_object_set_new(plan, "data", data);
    return true;
}

json_t *plan_make(const struct timing_options *options, struct error *error)
{
    AUTO(buffer_release) struct buffer rules = {0};
    print_rules(buffer_open(&rules), &options->modes, "", options->trace != NULL);
    if (buffer_span(&rules).size > TIMING_RULES_SIZE / 2) {
        error_set(error, true, "the patterns are longer than the limit of %d KiB",
                  TIMING_RULES_SIZE >> 11);
        return NULL;
    }
    json_auto_t *plan =
        must(json_pack("{s:o, s:[]}", "rules", json_bytes(buffer_span(&rules)), "counters"));
    for (size_t i = 0; i < options->counters.count; i++) {
        struct span list = span_of(options->counters.items[i]);
        for (struct span name; pattern_next(&list, &name);)
            if (!add_counter(json_object_get(plan, "counters"), name, error))
                return NULL;
    }
    if (options->data_event &&
        !add_data_event(plan, pattern_trim(span_of(options->data_event)), error))
        return NULL;
    return TAKE(plan);
}
