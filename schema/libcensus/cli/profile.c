#include "schema/libcensus/cli/cli.h"
#include "schema/libcensus/inspect/programs.h"

enum {
    RATE_MAX = 1000
};

static bool run(char **words, struct error *error)
{
    const char *rate = "19";
    const struct cli_option options[] = {OPTION_VALUE("--rate", &rate), {0}};
    if (!cli_parse(&(struct cli_syntax){"profile", options, NULL, 0}, words, error) ||
        !cli_count("--rate", rate, RATE_MAX, &(uint64_t){0}, error))
        return false;
    AUTO(settings_release) struct settings settings;
    AUTO_FREE char *profiler = settings_load(&settings, error) ? profiler_find(error) : NULL;
    if (!profiler)
        return false;
    execl(profiler, profiler, "node", rate, settings.spool, settings.path, NULL);
    return FAIL(error, "cannot run %s: %m", profiler);
}

const struct subcommand command_profile = {
    "profile",
    "sample this node's CPUs, for the time by library",
    "usage: libcensus profile [--rate N]\n"
    "\n"
    "Samples each CPU until SIGTERM or SIGINT, and writes each tracked process's time by library "
    "to\n"
    "the spool. 'libcensus report hours' shows it. Run it as the spool's owner, with CAP_PERFMON.\n"
    "For one command of your own, use 'libcensus run --profile'.\n"
    "\n"
    "  --rate N   samples a second for each CPU (19)\n",
    run,
};
