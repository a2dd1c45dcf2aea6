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
#include "schema/libcensus/inspect/timing/timed_command.h"
#include "schema/libcensus/util/render.h"

#define FUNCTIONS "MPI_*,dgemm_"
#define EXAMPLE "as in: libcensus run --count '" FUNCTIONS "' -- ./app"
#define NOWHERE "/dev/null/untracked" /* as a spool, it takes no record */

enum {
    RATE_MAX = 10000
};

struct request {
    struct timing_options timing;
    struct buffer patterns; /* of --count */
    const char *format;
    bool is_counted;
    bool is_timed;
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
    mode_choices_release(&request->timing.modes);
    strings_release(&request->timing.counters);
}

static bool check_list(const char *option, const struct strings *values, const char *what,
                       const char *example, struct error *error)
{
    bool has_item = false;
    for (size_t i = 0; i < values->count; i++) {
        struct span list = span_of(values->items[i]);
        has_item |= pattern_next(&list, &(struct span){0});
    }
    return has_item || !values->count ||
           FAIL_USAGE(error, "%s must name the %s, as in: libcensus run %s '%s' -- ./app", option,
                      what, option, example);
}

static bool check(const struct request *request, struct error *error)
{
    const struct timing_options *timing = &request->timing;
    const struct strings *patterns = timing->modes.patterns;
    if (!request->is_profiled && (request->rate || request->folded))
        return FAIL_USAGE(error, "--rate and --folded are for --profile");
    if (request->by && !request->is_profiled && !request->is_timed)
        return FAIL_USAGE(error, "--by is for --profile and --time");
    if (request->is_profiled && (request->is_counted || request->is_timed))
        return FAIL_USAGE(error, "%s would distort --profile; run them one after the other",
                          request->is_timed ? "timing" : "--count");
    if (!request->is_counted && !request->is_timed && !request->has_backtraces &&
        !request->is_profiled)
        return FAIL_USAGE(error, "give --backtrace, --profile, --trace, or --count or --time with "
                                 "the functions, " EXAMPLE);
    if (!check_list("--count", &patterns[MODE_COUNTED], "functions", FUNCTIONS, error) ||
        !check_list("--time", &patterns[MODE_TIMED], "functions", FUNCTIONS, error) ||
        !check_list("--standby", &patterns[MODE_OFF], "functions", FUNCTIONS, error) ||
        !check_list("--counters", &timing->counters, "counters", "cycles,page-faults", error))
        return false;
    if (timing->trace && (!*timing->trace || *timing->trace == '-'))
        return FAIL_USAGE(error, "--trace must name a directory");
    return *request->command || FAIL_USAGE(error, "name the command to run, " EXAMPLE);
}

/* Options with lists add up when they are repeated. */
static bool parse(char **words, struct request *request, struct error *error)
{
    struct timing_options *timing = &request->timing;
    const struct strings *counts = &timing->modes.patterns[MODE_COUNTED];
    const struct cli_option options[] = {
        OPTION_VALUES("--count", &timing->modes.patterns[MODE_COUNTED]),
        OPTION_VALUES("--time", &timing->modes.patterns[MODE_TIMED]),
        OPTION_VALUES("--standby", &timing->modes.patterns[MODE_OFF]),
        OPTION_FLAG("--regions", &timing->has_regions),
        OPTION_VALUES("--counters", &timing->counters),
        OPTION_VALUE("--by-data", &timing->data_event),
        OPTION_VALUE("--trace", &timing->trace),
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
    for (size_t i = 0; i < counts->count; i++)
        fprintf(patterns, "%s,", counts->items[i]);
    request->is_counted = counts->count > 0;
    request->is_timed = timing_is_wanted(timing);
    request->has_backtraces |= request->traps_floats;
    return check(request, error);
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
static void add_backtrace_word(const char *word)
{
    const char *given = getenv(BACKTRACE_VARIABLE);
    AUTO_FREE char *words = format("%s,%s", word, given ? given : "");
    set_variable(BACKTRACE_VARIABLE, words);
}

static bool ask_for_backtraces(bool traps_floats, struct error *error)
{
    AUTO_FREE char *reader = stack_reader_find(error);
    if (!reader)
        return false;
    add_backtrace_word(traps_floats ? "fpe" : "1");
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

static bool run_timed(const struct request *request, int *status, struct error *error)
{
    static const char *const variables[] = {"LD_AUDIT", SPOOL_VARIABLE, COUNT_VARIABLE,
                                            BACKTRACE_VARIABLE, NULL};
    struct presentation presentation;
    if (!presentation_choose(request->format, request->by, &presentation, error))
        return false;
    if (presentation.level == FIGURES_BY_DATA && !request->timing.data_event)
        return FAIL_USAGE(error, "--by data needs --by-data with an event, such as page-faults");
    set_variable(COUNT_VARIABLE, ","); /* no function, but all is ready for those of the timer */
    unsetenv(COUNT_SPOOL_VARIABLE);
    if (request->timing.trace) {
        if (pattern_list_matches(SPAN(BACKTRACE_OFF_WORDS), span_of(getenv(BACKTRACE_VARIABLE))))
            unsetenv(BACKTRACE_VARIABLE);
        add_backtrace_word(TRAPS_WORD);
    }
    return timed_command_run(request->command, &request->timing, variables, &presentation, status,
                             error);
}

static bool run_command(char **words, int *status, struct error *error)
{
    AUTO(request_release) struct request request = {.format = "table"};
    if (!parse(words, &request, error))
        return false;
    renderer *render = render_choose(request.format, error);
    bool needs_auditor = request.is_counted || request.is_timed || request.has_backtraces;
    if (!render || (needs_auditor && !load_auditor(error)))
        return false;
    if (request.has_backtraces && !ask_for_backtraces(request.traps_floats, error))
        return false;
    if (request.is_profiled)
        return run_profiled(&request, render, status, error);
    if (request.is_timed)
        return run_timed(&request, status, error);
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
    "run a command with a profile, backtraces, or times and traces of its calls",
    "usage: libcensus run OPTION... -- COMMAND [ARGUMENT...]\n"
    "\n"
    "Runs the command, and prints on stderr what was asked of it and its children. The exit "
    "status\n"
    "is the command's. It needs no database; where tracking is on, crashes, counts and times are\n"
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
    "  --time PATTERNS    at the end, print their calls and times, and those of the regions\n"
    "    --by LEVEL       all rows by function, site, caller, rank or data\n"
    "  --regions          time only the regions of libcensus.h and of -finstrument-functions\n"
    "  --standby PATTERNS leave these off, until 'libcensus attach' switches them on\n"
    "  --counters LIST    also read these at timed calls and regions, by perf's names:\n"
    "                     cycles,instructions,cache-misses,page-faults,context-switches\n"
    "  --by-data EVENT    name the arrays and allocations in which that event happens\n"
    "  --trace DIR        write DIR/traces.otf2, with MPI, reads, writes and all that is timed\n"
    "  --format FORMAT    of the figures: table (the default), csv or json\n",
    run,
};
