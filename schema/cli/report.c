#include "schema/cli/cli.h"
#include "schema/report/render.h"
#include "schema/site/settings.h"
#include "schema/sql/sql.h"

#define ALL_ROWS "1000000000"

static bool run(char **words, struct error *error)
{
    static const char *const queries[] = {sql_report_libraries, sql_report_executables};
    static void (*const renderers[])(FILE *, const PGresult *) = {render_table, render_csv,
                                                                  render_json};
    const char *name = NULL;
    const char *format_name = "table";
    const char *top = ALL_ROWS;
    const struct cli_option options[] = {
        {"--format", NULL, &format_name}, {"--top", NULL, &top}, {0}};
    size_t report;
    size_t chosen;
    uint64_t rows;
    if (!cli_parse(&(struct cli_syntax){"report", options, &name, 1}, words, error) ||
        !cli_choose("report", name, CHOICES("libraries", "executables"), &report, error) ||
        !cli_choose("format", format_name, CHOICES("table", "csv", "json"), &chosen, error) ||
        !cli_count("--top", top, strtoull(ALL_ROWS, NULL, 10), &rows, error))
        return false;

    AUTO(settings_release) struct settings settings;
    AUTO(db_release)
    PGconn *db = settings_load(&settings, error) ? settings_connect(&settings, error) : NULL;
    if (!db || !db_execute(db, sql_begin_report, NULL, error))
        return false;
    AUTO(db_result_release)
    PGresult *result = db_query(db, queries[report], DB_PARAMETERS(top), error);
    if (!result || !db_execute(db, sql_commit, NULL, error))
        return false;
    renderers[chosen](stdout, result);
    return true;
}

const struct subcommand command_report = {
    "report",
    "tell which libraries and executables are used",
    "usage: libcensus report libraries|executables [--format table|csv|json] [--top N]\n"
    "\n"
    "  libraries     each library, static or dynamic, with its links, launches, jobs and users\n"
    "  executables   each program and script, with its launches, jobs, users and who linked it\n"
    "\n"
    "  --format FORMAT   table (the default), csv, or json: an array of objects\n"
    "  --top N           only the N most launched\n",
    run,
};
