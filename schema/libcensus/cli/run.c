#include <string.h>

#include "audit/base/pattern.h"
#include "audit/policy/config.h"
#include "audit/record/spool.h"
#include "linkstamp/base/command.h"
#include "linkstamp/base/path.h"
#include "schema/libcensus/cli/cli.h"
#include "schema/libcensus/config/tracking.h"
#include "schema/libcensus/inspect/calls.h"
#include "schema/libcensus/util/render.h"

#define EXAMPLE "as in: libcensus run --count 'MPI_*,dgemm_' -- ./app"
#define NOWHERE "/dev/null/untracked" /* as a spool, it takes no record */

struct request {
    struct buffer patterns;
    const char *format;
    char **command;
};

static void request_release(struct request *request)
{
    buffer_release(&request->patterns);
}

/* The options end where the command begins. Several --count add up. */
static bool parse(char **words, struct request *request, struct error *error)
{
    FILE *patterns = buffer_open(&request->patterns);
    while (*words && (*words)[0] == '-' && strcmp(*words, "--") != 0) {
        const char *more = "";
        const struct cli_option options[] = {
            {"--count", NULL, &more}, {"--format", NULL, &request->format}, {0}};
        char *option[] = {words[0], strchr(*words, '=') ? NULL : words[1], NULL};
        if (!cli_parse(&(struct cli_syntax){"run", options, NULL, 0}, option, error))
            return false;
        fprintf(patterns, "%s,", more);
        words += option[1] ? 2 : 1;
    }
    request->command = words + (*words && strcmp(*words, "--") == 0);
    struct span list = buffer_span(&request->patterns);
    if (!pattern_next(&list, &(struct span){0}))
        return FAIL_USAGE(error, "--count must name the functions, " EXAMPLE);
    return *request->command || FAIL_USAGE(error, "name the command to run, " EXAMPLE);
}

static bool prepare_environment(const char *patterns, const char *folder, struct error *error)
{
    struct error ignored; /* a mistake in the site's file is not the user's to hear of */
    AUTO(settings_release) struct settings settings;
    settings_read(&settings, NULL, &ignored);
    AUTO(tracking_release) struct tracking tracking;
    if (!tracking_describe(&tracking, &settings, error))
        return false;
    const struct tracking_variable *auditor = tracking_auditor(&tracking);
    bool is_tracked = span_contains(span_of(getenv(auditor->name)), SPAN(AUDITOR_NAME));
    AUTO_FREE char *auditors = tracking_value(auditor, true);
    if (setenv(auditor->name, auditors, true) != 0 || setenv(COUNT_VARIABLE, patterns, true) != 0 ||
        setenv(COUNT_SPOOL_VARIABLE, folder, true) != 0 ||
        (!is_tracked && setenv(SPOOL_VARIABLE, NOWHERE, true) != 0))
        on_out_of_memory();
    return true;
}

static void print_calls(const char *folder, struct span patterns, renderer *render, bool is_table)
{
    struct error note = {0};
    struct reported reported = {0};
    AUTO(db_result_release) PGresult *table = calls_tabulate(folder, patterns, &reported, &note);
    if (table && (PQntuples(table) || !is_table))
        render(stderr, table);
    if (table && reported.is_partial)
        error_set(&note, false, "a process had more than 32,767 such functions; name fewer");
    else if (table && reported.silent)
        error_set(&note, false,
                  "the calls of %zu of %zu processes are missing: they were killed, ended without "
                  "exit, still run, or were built with a sanitizer",
                  reported.silent, reported.started);
    else if (table && !PQntuples(table) && is_table)
        error_set(&note, false, "%s",
                  reported.started
                      ? "no call matched. Not seen are calls into static code, inside one library, "
                        "through pointers and with -fno-plt"
                      : "no process could be counted. A static or 32-bit one cannot be");
    if (note.text[0])
        error_print(&note);
}

static bool run_counted(char **words, int *status, struct error *error)
{
    AUTO(request_release) struct request request = {.format = "table"};
    renderer *render = parse(words, &request, error) ? render_choose(request.format, error) : NULL;
    AUTO(scratch_remove) char *folder = render ? scratch_create(error) : NULL;
    struct span patterns = buffer_span(&request.patterns);
    if (!folder || !prepare_environment(patterns.data, folder, error))
        return false;
    if (command_run_in_foreground(request.command, status, error))
        print_calls(folder, patterns, render, strcmp(request.format, "table") == 0);
    else
        error_print(error);
    return true;
}

static bool run(char **words, struct error *error)
{
    int status;
    if (run_counted(words, &status, error))
        command_exit_like(status);
    return false;
}

const struct subcommand command_run_counted = {
    "run",
    "run a command, and count its calls of library functions",
    "usage: libcensus run --count PATTERNS [--format table|csv|json] -- COMMAND [ARGUMENT...]\n"
    "\n"
    "Runs the command, and at its end prints on stderr how often it and its children called the\n"
    "functions of shared libraries. The exit status is the command's. It needs no database; where\n"
    "tracking is on, the counts are recorded too.\n"
    "\n"
    "  --count PATTERNS   the functions, with * and ?, and commas between: 'MPI_*,dgemm_'\n"
    "  --format FORMAT    table (the default), csv or json\n",
    run,
};
