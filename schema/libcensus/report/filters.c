#include "schema/libcensus/report/filters.h"

#include <string.h>

#include "audit/base/pattern.h"
#include "linkstamp/base/text.h"
#include "schema/libcensus/util/dates.h"

static const struct filter {
    const char *option;
    const char *parameter;
    bool takes_value;
    bool is_usual; /* else a report takes it only if its file lists it under "options" */
    const char *const *choices;
} filters[] = {
    {"--since", "since", .takes_value = true, .is_usual = true},
    {"--until", "until", .takes_value = true, .is_usual = true},
    {"--cluster", "cluster", .takes_value = true, .is_usual = true},
    {"--user", "username", .takes_value = true, .is_usual = true},
    {"--package", "package", .takes_value = true, .is_usual = true},
    {"--job", "job_id", .takes_value = true},
    {"--flag", "flag", .takes_value = true},
    {"--application", "application", .takes_value = true},
    {"--origin", "origin", .takes_value = true, .choices = CHOICES("vendor", "site", "user")},
    {"--by", "order_by", .takes_value = true,
     .choices = CHOICES("links", "launches", "jobs", "users", "core-hours", "core_hours")},
    {"--in-jobs", "in_jobs", .is_usual = true},
    {"--exclude-staff", "exclude_staff", .is_usual = true},
    {"--exclude-system", "exclude_system", .is_usual = true},
    {"--exclude-runtimes", "exclude_runtimes", .is_usual = true},
    {"--include-libcensus", "include_libcensus", .is_usual = true},
    {"--all-versions", "all_versions", .is_usual = false},
    {"--by-family", "by_family", .is_usual = false},
    {"--by-library", "by_library", .is_usual = false},
    {"--by-field", "by_field", .is_usual = false},
    {"--by-month", "by_month", .is_usual = false},
};

const struct sql_report whole_page = {.name = "--html", .options = "--origin"};

_Static_assert(COUNT_OF(filters) <= FILTERS_MAX, "raise the limit");

void filters_add_options(struct typed_filters *given, struct cli_option options[FILTERS_MAX])
{
    for (size_t i = 0; i < COUNT_OF(filters); i++)
        options[i] = filters[i].takes_value ? OPTION_VALUES(filters[i].option, &given->values[i])
                                            : OPTION_FLAG(filters[i].option, &given->switches[i]);
}

void filters_release(struct typed_filters *given)
{
    for (size_t i = 0; i < COUNT_OF(filters); i++)
        strings_release(&given->values[i]);
}

static char *filter_value(const struct filter *filter, const char *typed, struct error *error)
{
    bool is_until = strcmp(filter->parameter, "until") == 0;
    size_t choice;
    if (is_until || strcmp(filter->parameter, "since") == 0)
        return date_parse(filter->option, typed, is_until, error);
    if (filter->choices) {
        if (!cli_choose(filter->option, typed, filter->choices, &choice, error))
            return NULL;
        return must(strdup(filter->choices[choice]));
    }
    struct span value = pattern_trim(span_of(typed));
    if (value.size && value.data[0] != '/')
        return text_from_bytes(value);
    error_set(error, true, "%s takes a name, not '%s'", filter->option, typed);
    return NULL;
}

static bool lists_option(const struct sql_report *report, const char *option)
{
    return pattern_list_matches(span_of(report->options), span_of(option));
}

static bool refuse_option(const char *option, struct error *error)
{
    AUTO(buffer_release) struct buffer names = {0};
    buffer_open(&names);
    for (const struct sql_report *report = sql_reports; report->name; report++)
        if (lists_option(report, option))
            fprintf(names.stream, " %s", report->name);
    if (lists_option(&whole_page, option))
        fprintf(names.stream, " %s", whole_page.name);
    return FAIL_USAGE(error, "%s does not apply here; it is for:%s", option,
                      buffer_span(&names).data);
}

bool filters_read(const struct typed_filters *given, const struct sql_report *report, json_t *asked,
                  struct error *error)
{
    for (size_t i = 0; i < COUNT_OF(filters); i++) {
        const struct filter *filter = &filters[i];
        if (!given->switches[i] && !given->values[i].count)
            continue;
        if (given->values[i].count > 1)
            return FAIL_USAGE(error, "%s is given twice; commas separate several users or clusters",
                              filter->option);
        const char *typed = filter->takes_value ? given->values[i].items[0] : "on";
        if (!filter->is_usual && !lists_option(report, filter->option))
            return refuse_option(filter->option, error);
        AUTO_FREE char *value = filter_value(filter, typed, error);
        if (!value)
            return false;
        json_object_set_new(asked, filter->parameter, json_string(value));
    }
    const char *since = json_member(asked, "since").data;
    const char *until = json_member(asked, "until").data;
    if (!since || !until || strcmp(since, until) <= 0)
        return true;
    return FAIL_USAGE(error, "--since is %s, which is after --until, %s", since, until);
}

json_t *filters_of_scope(const struct job_scope *scope)
{
    json_t *asked = must(json_object());
    if (scope->cluster && *scope->cluster)
        json_object_set_new(asked, "cluster", json_bytes(span_of(scope->cluster)));
    if (scope->user && *scope->user)
        json_object_set_new(asked, "username", json_bytes(span_of(scope->user)));
    return asked;
}
