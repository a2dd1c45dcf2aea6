#include "schema/libcensus/cli/cli.h"
#include "schema/libcensus/report/filters.h"
#include "schema/libcensus/report/present.h"
#include "schema/libcensus/report/report_query.h"
#include "schema/sql/sql.h"

static char *find_earlier_job(const struct report_query *query, const char *typed,
                              struct error *error)
{
    AUTO_FREE char *id = report_query_require_job(query, typed, error);
    AUTO_FREE char *earlier = id ? db_value(query->db, sql_earlier_job, NULL, error) : NULL;
    if (!earlier)
        return NULL;
    if (!*earlier) {
        error_set(error, false,
                  "no earlier job of that user ran the main program of job %s; name two jobs", id);
        return NULL;
    }
    print_warning("comparing with job %s, the last before it that ran the same program", earlier);
    return TAKE(earlier);
}

static bool choose_jobs(const struct report_query *query, const char *const jobs[2],
                        struct error *error)
{
    AUTO_FREE char *before = jobs[1] ? report_query_require_job(query, jobs[0], error)
                                     : find_earlier_job(query, jobs[0], error);
    if (!before || !report_query_set_filter(query, "before_job_id", before, error))
        return false;
    if (!jobs[1])
        return true;
    if (!db_execute(query->db, sql_keep_before_step, NULL, error))
        return false;
    AUTO_FREE char *after = report_query_require_job(query, jobs[1], error);
    return after != NULL;
}

static bool warn_of_blind_spots(PGconn *db, struct error *error)
{
    AUTO(db_result_release) PGresult *files = db_query(db, sql_files_without_id, NULL, error);
    if (files && !PQgetisnull(files, 0, 1))
        print_warning("a change cannot show in files without a build-id, stamp or version, such as "
                      "%s (%s in all)",
                      PQgetvalue(files, 0, 1), PQgetvalue(files, 0, 0));
    return files != NULL;
}

static bool run(char **words, struct error *error)
{
    const char *jobs[2] = {NULL};
    struct form form = {0};
    struct job_scope scope = {0};
    const struct cli_option options[] = {OPTION_VALUE("--format", &form.format),
                                         OPTION_VALUE("--columns", &form.columns),
                                         OPTION_FLAG("--wide", &form.is_wide),
                                         OPTION_VALUE("--top", &form.top),
                                         OPTION_VALUE("--cluster", &scope.cluster),
                                         OPTION_VALUE("--user", &scope.user),
                                         {0}};
    if (!cli_parse(&(struct cli_syntax){"diff", options, jobs, 2}, words, error))
        return false;
    if (!jobs[0])
        return FAIL_USAGE(error, "name one job or two, as in: libcensus diff 4241 4242");
    static const struct sql_report differences = {.name = "diff", .screen = "", .figure = ""};
    AUTO_FREE char *top = present_begin(&differences, &form, error);
    json_auto_t *asked = filters_of_scope(&scope);
    AUTO(report_query_release) struct report_query query = {0};
    if (!top || !report_query_open(&query, asked, error) || !choose_jobs(&query, jobs, error))
        return false;
    AUTO(db_result_release)
    PGresult *rows = db_query(query.db, sql_page_differences, DB_PARAMETERS(top), error);
    if (!rows || !present(&query, &differences, &form, asked, rows, error))
        return false;
    if (PQntuples(rows) == 0)
        print_warning("the jobs differ in nothing that was recorded");
    return warn_of_blind_spots(query.db, error);
}

const struct subcommand command_diff = {
    "diff",
    "tell what differs between two jobs",
    "usage: libcensus diff [BEFORE] JOB [--format table|csv|json] [--cluster NAME] [--user NAME]\n"
    "\n"
    "Prints only what differs, the likeliest cause of a failure first: the executable's build,\n"
    "packages, libraries, compilers and flags, modules, variables, ranks, nodes and time.\n"
    "Without BEFORE, it takes the same user's last earlier job of the same program.\n"
    "\n"
    "  --cluster NAME, --user NAME   where several jobs have one id\n"
    "  --wide, --columns NAME,..., --top N   as for 'libcensus report'\n",
    run,
};
