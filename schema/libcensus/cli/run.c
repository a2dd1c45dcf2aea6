#include <string.h>

#include "audit/base/pattern.h"
#include "audit/policy/config.h"
#include "audit/record/spool.h"
#include "audit/record/stack_request.h"
#include "linkstamp/base/command.h"
#include "linkstamp/base/path.h"
#include "schema/libcensus/cli/cli.h"
#include "schema/libcensus/config/tracking.h"
#include "schema/libcensus/inspect/calls.h"
#include "schema/libcensus/inspect/profiled_command.h"
#include "schema/libcensus/inspect/programs.h"
#include "schema/libcensus/util/render.h"

#define EXAMPLE "as in: libcensus run --count 'MPI_*,dgemm_' -- ./app"
#define NOWHERE "/dev/null/untracked" /* as a spool, it takes no record */

enum {
    RATE_MAX = 10000
};

struct request {
    struct buffer patterns;
    const char *format;
    bool is_counted;
    bool has_backtraces;
    bool traps_floats;
    bool is_profiled;
    const char *rate;
    const char *by;
    const char *folded;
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
        OPTION_VALUES("--count", &counts),
        OPTION_VALUE("--format", &request->format),
        OPTION_FLAG("--backtrace", &request->has_backtraces),
        OPTION_FLAG("--fpe", &request->traps_floats),
        OPTION_FLAG("--profile", &request->is_profiled),
        OPTION_VALUE("--rate", &request->rate),
        OPTION_VALUE("--by", &request->by),
        OPTION_VALUE("--folded", &request->folded),
        {0},
    };
    request->command =
        cli_parse_up_to_command(&(struct cli_syntax){"run", options, NULL, 0}, words, error);
    if (!request->command)
        return false;
    FILE *patterns = buffer_open(&request->patterns);
    for (size_t i = 0; i < counts.count; i++)
        fprintf(patterns, "%s,", counts.items[i]);
    struct span list = buffer_span(&request->patterns);
    request->is_counted = pattern_next(&list, &(struct span){0});
    request->has_backtraces |= request->traps_floats;
    if (!request->is_profiled && (request->rate || request->by || request->folded))
        return FAIL_USAGE(error, "--rate, --by and --folded are for --profile");
    if (request->is_profiled && counts.count)
        return FAIL_USAGE(error, "--count would distort --profile; run them one after the other");
    if (!counts.count && !request->has_backtraces && !request->is_profiled)
        return FAIL_USAGE(error,
                          "give --backtrace, --profile, or --count with the functions, " EXAMPLE);
    if (counts.count && !request->is_counted)
        return FAIL_USAGE(error, "--count must name the functions, " EXAMPLE);
    if (!*request->command)
        return FAIL_USAGE(error, "name the command to run, " EXAMPLE);
    return true;
}

static void set_variable(const char *name, const char *value)
{
    if (setenv(name, value, true) != 0)
        on_out_of_memory();
}

static bool load_auditor(struct error *error)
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
    set_variable(auditor->name, auditors);
    if (!is_tracked)
        set_variable(SPOOL_VARIABLE, NOWHERE);
    return true;
}

/* The words that the user has put in the variable stay. */
static bool ask_for_backtraces(bool traps_floats, struct error *error)
{
    AUTO_FREE char *reader = stack_reader_find(error);
    if (!reader)
        return false;
    const char *given = getenv(BACKTRACE_VARIABLE);
    AUTO_FREE char *words = format("%s,%s", traps_floats ? "fpe" : "1", given ? given : "");
    set_variable(BACKTRACE_VARIABLE, words);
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

static bool run_counted(struct request *request, renderer *render, int *status, struct error *error)
{
    AUTO(scratch_remove) char *folder = scratch_create(error);
    if (!folder)
        return false;
    struct span patterns = buffer_span(&request->patterns);
    set_variable(COUNT_VARIABLE, patterns.data);
    set_variable(COUNT_SPOOL_VARIABLE, folder);
    if (command_run_in_foreground(request->command, status, error))
        print_calls(folder, patterns, render, strcmp(request->format, "table") == 0);
    else
        print_warning("%s", error->text);
    return true;
}

static bool run_profiled(const struct request *request, renderer *render, int *status,
                         struct error *error)
{
    struct profile_request profile = {
        .folded_path = request->folded,
        .render = render,
        .is_for_people = strcmp(request->format, "table") == 0,
        .is_overview = !request->by && strcmp(request->format, "table") == 0,
    };
    size_t level;
    if (!cli_count("--rate", request->rate ? request->rate : "199", RATE_MAX, &profile.rate,
                   error) ||
        !cli_choose("--by", request->by ? request->by : "function",
                    CHOICES("library", "function", "line"), &level, error))
        return false;
    profile.level = level;
    return profiled_command_run(request->command, &profile, status, error);
}

static bool run_command(char **words, int *status, struct error *error)
{
    AUTO(request_release) struct request request = {.format = "table"};
    if (!parse(words, &request, error))
        return false;
    renderer *render = render_choose(request.format, error);
    if (!render || ((request.is_counted || request.has_backtraces) && !load_auditor(error)))
        return false;
    if (request.has_backtraces && !ask_for_backtraces(request.traps_floats, error))
        return false;
    if (request.is_profiled)
        return run_profiled(&request, render, status, error);
    if (request.is_counted)
        return run_counted(&request, render, status, error);
    if (!command_run_in_foreground(request.command, status, error))
        print_warning("%s", error->text);
    return true;
}

static bool run(char **words, struct error *error)
{
    int status;
    if (run_command(words, &status, error))
        command_exit_like(status);
    return false;
}

const struct subcommand command_run_counted = {
    "run",
    "run a command with a profile, backtraces or counts of its calls",
    "usage: libcensus run OPTION... -- COMMAND [ARGUMENT...]\n"
    "\n"
    "Runs the command, and prints on stderr what was asked of it and its children. The exit "
    "status\n"
    "is the command's. It needs no database; where tracking is on, crashes and counts are "
    "recorded.\n"
    "\n"
    "  --profile          at the end, print its CPU time by library, function and source line\n"
    "    --by LEVEL       all rows of one of those: library, function or line\n"
    "    --folded FILE    also write its stacks there, for a flame graph\n"
    "    --rate N         samples a second (199)\n"
    "  --backtrace        a process that gets a fatal signal prints each thread's stack, and "
    "leaves\n"
    "                     it in a file, in LIBCENSUS_BACKTRACE_DIR or its working directory\n"
    "  --fpe              the same, and floating-point errors are fatal: an invalid operation, a\n"
    "                     division by zero or an overflow\n"
    "  --count PATTERNS   at the end, print how often these functions of shared libraries were\n"
    "                     called; with * and ?, and commas between: 'MPI_*,dgemm_'\n"
    "  --format FORMAT    of a profile or counts: table (the default), csv or json\n",
    run,
};
