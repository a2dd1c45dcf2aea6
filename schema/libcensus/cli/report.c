#include <string.h>

#include "audit/base/pattern.h"
#include "linkstamp/base/json.h"
#include "linkstamp/base/text.h"
#include "schema/libcensus/cli/cli.h"
#include "schema/libcensus/report/page.h"
#include "schema/libcensus/util/dates.h"
#include "schema/libcensus/util/render.h"
#include "schema/sql/sql.h"

#define ALL_ROWS "1000000000"

static const struct filter {
    const char *option;
    const char *setting;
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
    {"--origin", "origin", .takes_value = true, .choices = CHOICES("vendor", "site", "user")},
    {"--by", "order_by", .takes_value = true,
     .choices = CHOICES("links", "launches", "jobs", "users", "core-hours", "core_hours")},
    {"--in-jobs", "in_jobs", .is_usual = true},
    {"--exclude-staff", "exclude_staff", .is_usual = true},
    {"--exclude-system", "exclude_system", .is_usual = true},
    {"--exclude-runtimes", "exclude_runtimes", .is_usual = true},
    {"--all-versions", "all_versions", .is_usual = false},
    {"--by-family", "by_family", .is_usual = false},
    {"--by-field", "by_field", .is_usual = false},
};

static const struct sql_report whole_page = {.name = "--html", .options = "--origin"};

struct request {
    const char *operands[2]; /* the report, and a job */
    const char *format;
    const char *top;
    const char *page;
    bool is_anonymous;
    struct strings values[COUNT_OF(filters)];
    bool switches[COUNT_OF(filters)];
};

static void request_release(struct request *request)
{
    for (size_t i = 0; i < COUNT_OF(filters); i++)
        strings_release(&request->values[i]);
}

static bool parse(char **words, struct request *request, struct error *error)
{
    enum {
        OTHER_OPTIONS = 4
    };
    struct cli_option options[OTHER_OPTIONS + COUNT_OF(filters) + 1] = {
        OPTION_VALUE("--format", &request->format), OPTION_VALUE("--top", &request->top),
        OPTION_VALUE("--html", &request->page), OPTION_FLAG("--anonymize", &request->is_anonymous)};
    for (size_t i = 0; i < COUNT_OF(filters); i++)
        options[OTHER_OPTIONS + i] = filters[i].takes_value
                                         ? OPTION_VALUES(filters[i].option, &request->values[i])
                                         : OPTION_FLAG(filters[i].option, &request->switches[i]);
    if (!cli_parse(&(struct cli_syntax){"report", options, request->operands, 2}, words, error))
        return false;
    for (size_t i = 0; i < COUNT_OF(filters); i++)
        if (request->values[i].count > 1)
            return FAIL_USAGE(error, "%s is given twice; commas separate several users or clusters",
                              filters[i].option);
    return true;
}

static char *filter_value(const struct filter *filter, const char *typed, struct error *error)
{
    bool is_until = strcmp(filter->setting, "until") == 0;
    size_t choice;
    if (is_until || strcmp(filter->setting, "since") == 0)
        return date_parse(filter->option, typed, is_until, error);
    if (filter->choices)
        return cli_choose(filter->option, typed, filter->choices, &choice, error)
                   ? must(strdup(filter->choices[choice]))
                   : NULL;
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

/* Fills an object with the settings that the options stand for. */
static bool read_filters(const struct request *request, const struct sql_report *report,
                         json_t *settings, struct error *error)
{
    for (size_t i = 0; i < COUNT_OF(filters); i++) {
        const struct filter *filter = &filters[i];
        if (!request->switches[i] && !request->values[i].count)
            continue;
        const char *typed = filter->takes_value ? request->values[i].items[0] : "on";
        if (!filter->is_usual && !lists_option(report, filter->option))
            return refuse_option(filter->option, error);
        AUTO_FREE char *value = filter_value(filter, typed, error);
        if (!value)
            return false;
        json_object_set_new(settings, filter->setting, json_string(value));
    }
    const char *since = json_member(settings, "since").data;
    const char *until = json_member(settings, "until").data;
    if (!since || !until || strcmp(since, until) <= 0)
        return true;
    return FAIL_USAGE(error, "--since is %s, which is after --until, %s", since, until);
}

static bool begin(struct report_query *query, json_t *asked, struct error *error)
{
    AUTO(settings_release) struct settings settings;
    if (!settings_load(&settings, error))
        return false;
    query->db = settings_connect(&settings, error);
    if (!query->db || !report_query_begin(query, error))
        return false;
    for (void *at = json_object_iter(asked); at; at = json_object_iter_next(asked, at))
        if (!report_query_set_filter(query, json_object_iter_key(at),
                                     json_string_value(json_object_iter_value(at)), error))
            return false;
    return true;
}

/* The page says which filters it was made with. */
static void anonymize_filters(const struct anonymizer *anonymizer, json_t *asked)
{
    if (json_object_get(asked, "username"))
        json_object_set_new(asked, "username", json_string(WITHHELD));
    if (json_object_get(asked, "package")) {
        AUTO_FREE char *package = anonymize_package(anonymizer, json_member(asked, "package").data);
        json_object_set_new(asked, "package", json_string(package));
    }
}

static bool write_page(const struct request *request, struct error *error)
{
    if (request->operands[0] || request->format || request->top)
        return FAIL_USAGE(
            error,
            "--html writes the whole picture; leave out the report's name, --format and --top");
    json_auto_t *asked = must(json_object());
    AUTO(report_query_release) struct report_query query = {.is_anonymous = request->is_anonymous};
    if (!read_filters(request, &whole_page, asked, error) || !begin(&query, asked, error))
        return false;
    if (request->is_anonymous)
        anonymize_filters(&query.anonymizer, asked);
    return page_write(&query, asked, request->page, error);
}

static const struct sql_report *choose_report(const char *typed, struct error *error)
{
    size_t count = 0;
    while (sql_reports[count].name)
        count++;
    AUTO_FREE const char **names = must(calloc(count + 1, sizeof *names));
    for (size_t i = 0; i < count; i++)
        names[i] = sql_reports[i].name;
    size_t chosen;
    return cli_choose("report", typed, names, &chosen, error) ? &sql_reports[chosen] : NULL;
}

static bool print_report(const struct request *request, struct error *error)
{
    renderer *render = render_choose(request->format ? request->format : "table", error);
    if (!render)
        return false;
    const struct sql_report *report = choose_report(request->operands[0], error);
    const char *top = request->top ? request->top : ALL_ROWS;
    uint64_t rows;
    if (!report || !cli_count("--top", top, strtoull(ALL_ROWS, NULL, 10), &rows, error))
        return false;
    bool is_job = report->takes_job;
    if (is_job && !request->operands[1])
        return FAIL_USAGE(error, "name the job, as in: libcensus report job 4242");
    if (!is_job && request->operands[1])
        return FAIL_USAGE(error, "unexpected argument '%s'; see 'libcensus report --help'",
                          request->operands[1]);
    AUTO_FREE char *job = is_job ? text_from_bytes(span_of(request->operands[1])) : NULL;
    json_auto_t *asked = must(json_object());
    AUTO(report_query_release) struct report_query query = {.is_anonymous = request->is_anonymous};
    if (is_job)
        json_object_set_new(asked, "job_id", json_string(job));
    if (!read_filters(request, report, asked, error) || !begin(&query, asked, error))
        return false;
    AUTO(db_result_release)
    PGresult *result = report_query_run(&query, report->query, DB_PARAMETERS(top, job), error);
    if (!result)
        return false;
    if (is_job && PQntuples(result) == 0)
        return FAIL(error, "no run of job %s is known, or none that you may see with these filters",
                    job);
    if (query.is_sample)
        print_warning("this database holds sample data of a made-up centre");
    render(stdout, result);
    return true;
}

static bool run(char **words, struct error *error)
{
    AUTO(request_release) struct request request = {0};
    if (!parse(words, &request, error))
        return false;
    return request.page ? write_page(&request, error) : print_report(&request, error);
}

const struct subcommand command_report = {
    "report",
    "tell what is used, by whom, and what is not",
    "usage: libcensus report NAME [--format table|csv|json] [--top N] [OPTION...]\n"
    "       libcensus report --html FILE [OPTION...]\n"
    "\n" SQL_REPORTS_HELP "  --html FILE   the whole picture on one page\n"
    "\n"
    "  --since DATE, --until DATE   whole days in UTC: 2026-03-31, 2026-03, '6 months'\n"
    "  --cluster NAME, --user NAME  several are separated by commas\n"
    "  --package NAME[/VERSION]     only this package, or what uses it; 3.3 covers 3.3.10\n"
    "  --origin vendor|site|user    only packages that these installed\n"
    "  --job ID                     for functions: only that job, summed over its ranks\n"
    "  --in-jobs                    leave out what was done outside jobs\n"
    "  --exclude-staff              leave out root, and those in 'libcensus catalog staff'\n"
    "  --exclude-system             leave out the operating system's files\n"
    "  --exclude-runtimes           leave out the runtimes of compilers and MPI\n"
    "  --by links|launches|jobs|users|core-hours   what to sort by (launches)\n"
    "  --all-versions, --by-family, --by-field     sum over versions, functions or accounts\n"
    "  --anonymize                  pseudonyms for users, accounts, jobs and private paths\n",
    run,
};
