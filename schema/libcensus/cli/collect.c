#include "schema/libcensus/cli/cli.h"
#include "schema/libcensus/collect/retry.h"
#include "schema/libcensus/collect/service.h"

enum {
    INTERVAL_SECONDS_MAX = 24 * SECONDS_PER_HOUR
};

static bool retry(struct error *error)
{
    AUTO(settings_release) struct settings settings;
    if (!settings_load(&settings, error))
        return false;
    AUTO(db_release) PGconn *db = settings_connect(&settings, error);
    struct tally tally = {0};
    if (!db || !retry_set_aside(db, site_of(&settings, NULL), &tally, error))
        return false;
    tally_print(stdout, "Loaded", &tally);
    return true;
}

static bool run(char **words, struct error *error)
{
    bool is_once = false;
    bool is_retry = false;
    const char *forward = NULL;
    const char *interval_text = "10";
    const struct cli_option options[] = {OPTION_FLAG("--once", &is_once),
                                         OPTION_FLAG("--retry", &is_retry),
                                         OPTION_VALUE("--forward", &forward),
                                         OPTION_VALUE("--interval", &interval_text),
                                         {0}};
    uint64_t interval;
    if (!cli_parse(&(struct cli_syntax){"collect", options, NULL, 0}, words, error) ||
        !cli_count("--interval", interval_text, INTERVAL_SECONDS_MAX, &interval, error))
        return false;
    if (is_retry && forward)
        return FAIL_USAGE(error, "--retry works on the database; leave out --forward");
    if (is_retry)
        return retry(error) && (!is_once || service_pass_once(NULL, error));
    return is_once ? service_pass_once(forward, error)
                   : service_run(forward, (unsigned)interval, error);
}

const struct subcommand command_collect = {
    "collect",
    "load the spool into the database",
    "usage: libcensus collect [--once] [--interval SECONDS] [--forward DIR]\n"
    "       libcensus collect --retry\n"
    "\n"
    "Loads the spool's records into the database, each exactly once, and deletes what is loaded.\n"
    "Run it as the spool's owner. Without --once it goes on until SIGTERM or SIGINT, times live\n"
    "processes, and logs to stderr.\n"
    "\n"
    "  --once               make one pass; the exit status tells whether all was loaded\n"
    "  --interval SECONDS   the pause between passes (10)\n"
    "  --forward DIR        write batches there instead, for a collector that has it as its spool\n"
    "  --retry              load the records that were set aside, where this version can; it "
    "needs\n"
    "                       the database's owner\n",
    run,
};
