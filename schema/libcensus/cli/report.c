#include <string.h>

#include "linkstamp/base/json.h"
#include "linkstamp/base/text.h"
#include "schema/libcensus/cli/cli.h"
#include "schema/libcensus/report/filters.h"
#include "schema/libcensus/report/overview.h"
#include "schema/libcensus/report/page.h"
#include "schema/libcensus/report/present.h"
#include "schema/sql/sql.h"

struct request {
    const char *operands[2]; /* the report, and a job */
    struct form form;
    const char *page;
    bool is_anonymous;
    struct typed_filters filters;
};

static void request_release(struct request *request)
{
    filters_release(&request->filters);
}

static bool parse(char **words, struct request *request, struct error *error)
{
    enum {
        OTHER_OPTIONS = 6
    };
    struct cli_option options[OTHER_OPTIONS + FILTERS_MAX + 1] = {
        OPTION_VALUE("--format", &request->form.format),
        OPTION_VALUE("--top", &request->form.top),
        OPTION_VALUE("--columns", &request->form.columns),
        OPTION_FLAG("--wide", &request->form.is_wide),
        OPTION_VALUE("--html", &request->page),
        OPTION_FLAG("--anonymize", &request->is_anonymous)};
    filters_add_options(&request->filters, options + OTHER_OPTIONS);
    return cli_parse(&(struct cli_syntax){"report", options, request->operands, 2}, words, error);
}

static bool has_form(const struct request *request)
{
    const struct form *form = &request->form;
    return form->format || form->top || form->columns || form->is_wide;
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
    if (request->operands[0] || has_form(request))
        return FAIL_USAGE(
            error,
            "--html writes the whole picture; leave out the report's name, --format and --top");
    json_auto_t *asked = must(json_object());
    AUTO(report_query_release) struct report_query query = {.is_anonymous = request->is_anonymous};
    if (!filters_read(&request->filters, &whole_page, asked, error) ||
        !report_query_open(&query, asked, error))
        return false;
    if (!report_query_warn(&query, "unused", error))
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

static bool print_overview(const struct request *request, struct error *error)
{
    json_auto_t *asked = must(json_object());
    AUTO(report_query_release) struct report_query query = {.is_anonymous = request->is_anonymous};
    if (!filters_read(&request->filters, &whole_page, asked, error) ||
        !report_query_open(&query, asked, error))
        return false;
    if (query.is_sample)
        print_warning("this database holds sample data of a made-up centre");
    return report_query_warn(&query, "overview", error) && overview_print(&query, error);
}

static bool print_report(const struct request *request, struct error *error)
{
    const struct sql_report *report = choose_report(request->operands[0], error);
    AUTO_FREE char *top = report ? present_begin(report, &request->form, error) : NULL;
    if (!top)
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
    if (!filters_read(&request->filters, report, asked, error) ||
        !report_query_open(&query, asked, error))
        return false;
    const char *typed_job = json_member(asked, "job_id").data;
    AUTO_FREE char *id = typed_job ? report_query_find_job(&query, typed_job, error) : NULL;
    if ((typed_job && !id) || !report_query_warn(&query, report->name, error))
        return false;
    AUTO(db_result_release)
    PGresult *result =
        report_query_run(&query, report->query, DB_PARAMETERS(top, is_job ? id : NULL), error);
    if (!result)
        return false;
    if (is_job && PQntuples(result) == 0)
        return FAIL(error, "no run of job %s is known, or none that you may see with these filters",
                    job);
    if (query.is_sample)
        print_warning("this database holds sample data of a made-up centre");
    return present(&query, report, &request->form, asked, result, error);
}

static bool run(char **words, struct error *error)
{
    AUTO(request_release) struct request request = {0};
    if (!parse(words, &request, error))
        return false;
    if (request.page)
        return write_page(&request, error);
    return request.operands[0] || has_form(&request) ? print_report(&request, error)
                                                     : print_overview(&request, error);
}

const struct subcommand command_report = {
    "report",
    "tell what is used, by whom, and what is not",
    "usage: libcensus report [OPTION...]\n"
    "       libcensus report NAME [--format table|csv|json] [--top N] [OPTION...]\n"
    "       libcensus report job ID [--format text|table|csv|json]\n"
    "       libcensus report --html FILE [OPTION...]\n"
    "\n" SQL_REPORTS_HELP "  --html FILE   the whole picture on one page\n"
    "\n"
    "  --columns NAME,...           these columns; a terminal otherwise gets the few that fit\n"
    "  --wide                       all columns and rows, uncut, also on a terminal\n"
    "  --since DATE, --until DATE   whole days in UTC: 2026-03-31, 2026-03, '6 months'\n"
    "  --cluster NAME, --user NAME  several are separated by commas\n"
    "  --package NAME[/VERSION]     only this package, or what uses it; 3.3 covers 3.3.10\n"
    "  --origin vendor|site|user    only packages that these installed\n"
    "  --job ID                     only what that job ran and linked\n"
    "  --flag ID                    for flagged: one flag, by its number, advisory or CVE\n"
    "  --application NAME           for executables and jobs: one, or 'not recognised'\n"
    "  --in-jobs                    leave out what was done outside jobs\n"
    "  --exclude-staff              leave out root, and those in 'libcensus catalog staff'\n"
    "  --exclude-system             leave out the operating system's files\n"
    "  --exclude-runtimes           leave out the runtimes of compilers and MPI\n"
    "  --include-libcensus          also count the commands of libcensus itself\n"
    "  --by links|launches|jobs|users|core-hours   what to sort by (launches)\n"
    "  --all-versions, --by-family, --by-field     sum over versions, functions or accounts\n"
    "  --by-library                 for hours: a row for each file; with --by-family, for each "
    "API\n"
    "  --by-month                   for applications: a row for each month\n"
    "  --anonymize                  pseudonyms for users, accounts, jobs and private paths\n",
    run,
};
