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

/* Several --count add up. */
static bool parse(char **words, struct request *request, struct error *error)
{
    AUTO(strings_release) struct strings counts = {0};
    const struct cli_option options[] = {
        OPTION_VALUES("--count", &counts), OPTION_VALUE("--format", &request->format), {0}};
    request->command =
        cli_parse_up_to_command(&(struct cli_syntax){"run", options, NULL, 0}, words, error);
    if (!request->command)
        return false;
    FILE *patterns = buffer_open(&request->patterns);
    for (size_t i = 0; i < counts.count; i++)
        fprintf(patterns, "%s,", counts.items[i]);
    struct span list = buffer_span(&request->patterns);
    if (!pattern_next(&list, &(struct span){0}))
        return FAIL_USAGE(error, "--count must name the functions, " EXAMPLE);
    if (!*request->command)
        return FAIL_USAGE(error, "name the command to run, " EXAMPLE);
    return true;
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
    struct error error;
    struct reported reported = {0};
    AUTO(db_result_release) PGresult *table = calls_tabulate(folder, patterns, &reported, &error);
    if (!table) {
        print_warning("%s", error.text);
        return;
    }
    bool shows_nothing = is_table && !PQntuples(table);
    if (!shows_nothing)
        render(stderr, table);
    if (reported.is_partial)
        print_warning("a process had more than 32,767 such functions; name fewer");
    else if (reported.silent)
        print_warning(
            "the calls of %zu of %zu processes are missing: they were killed, ended without "
            "exit, still run, or were built with a sanitizer",
            reported.silent, reported.started);
    else if (shows_nothing && reported.started)
        print_warning("no call matched. Not seen are calls into static code, inside one library, "
                      "through pointers and with -fno-plt");
    else if (shows_nothing)
        print_warning("no process could be counted. A static or 32-bit one cannot be");
}

static bool run_counted(char **words, int *status, struct error *error)
{
    AUTO(request_release) struct request request = {.format = "table"};
    if (!parse(words, &request, error))
        return false;
    renderer *render = render_choose(request.format, error);
    if (!render)
        return false;
    AUTO(scratch_remove) char *folder = scratch_create(error);
    struct span patterns = buffer_span(&request.patterns);
    if (!folder || !prepare_environment(patterns.data, folder, error))
        return false;
    if (command_run_in_foreground(request.command, status, error))
        print_calls(folder, patterns, render, strcmp(request.format, "table") == 0);
    else
        print_warning("%s", error->text);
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
