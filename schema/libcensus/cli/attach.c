#include "schema/libcensus/inspect/timing/attach.h"
#include "schema/libcensus/cli/cli.h"

static bool run(char **words, struct error *error)
{
    AUTO(mode_choices_release) struct mode_choices modes = {0};
    const char *job = NULL;
    const char *pid_or_name = NULL;
    const char *by = NULL;
    const char *format_name = "table";
    bool resets = false;
    const struct cli_option options[] = {
        OPTION_VALUE("--job", &job),
        OPTION_FLAG("--reset", &resets),
        OPTION_VALUES("--off", &modes.patterns[MODE_OFF]),
        OPTION_VALUES("--count", &modes.patterns[MODE_COUNTED]),
        OPTION_VALUES("--time", &modes.patterns[MODE_TIMED]),
        OPTION_VALUES("--trace", &modes.patterns[MODE_TRACED]),
        OPTION_VALUE("--by", &by),
        OPTION_VALUE("--format", &format_name),
        {0},
    };
    struct presentation presentation;
    if (!cli_parse(&(struct cli_syntax){"attach", options, &pid_or_name, 1}, words, error) ||
        !presentation_choose(format_name, by, &presentation, error))
        return false;
    AUTO_FREE char *directory = attach_find_run(job, pid_or_name, error);
    return directory && attach_to(directory, &modes, resets, &presentation, error);
}

const struct subcommand command_attach = {
    "attach",
    "read, reset or switch what a timed run measures, while it runs",
    "usage: libcensus attach [PID | NAME | --job ID] [OPTION...]\n"
    "\n"
    "Prints the figures so far of a command that you have started with 'libcensus run --time' or\n"
    "the like. With several runs and none named, it lists their names.\n"
    "\n"
    "  --reset            print the figures, and start again from zero\n"
    "  --off PATTERNS     switch these functions, regions and points off\n"
    "  --count PATTERNS   only count them\n"
    "  --time PATTERNS    time them\n"
    "  --trace PATTERNS   time and trace them, in a run that has --trace\n"
    "  --by LEVEL         all rows by function, site, caller, rank or data\n"
    "  --format FORMAT    table (the default), csv or json\n"
    "\n"
    "A function can be switched only if the run has named it, if only with --standby.\n",
    run,
};
