#include <inttypes.h>
#include <string.h>

#include "linkstamp/base/typed.h"
#include "schema/libcensus/cli/cli.h"
#include "schema/libcensus/db/sums.h"
#include "schema/libcensus/import/sacct.h"
#include "schema/libcensus/import/xalt.h"
#include "schema/libcensus/util/dates.h"

enum {
    ACCOUNTING_MEBIBYTES_MAX = 1024
};

static void print_tally(const struct import_tally *tally)
{
    printf("Links: %" PRIu64 ". Runs: %" PRIu64 ". Package records: %" PRIu64
           ". Loaded before: %" PRIu64 ". Passed over: %" PRIu64 ".\n",
           tally->links, tally->runs, tally->packages, tally->known, tally->bad);
    if (tally->not_kept)
        printf("Policy left out %" PRIu64 ".\n", tally->not_kept);
    if (tally->waiting)
        printf("Package records whose run is missing: %" PRIu64
               ". Import them again once it is there.\n",
               tally->waiting);
}

static bool import_xalt(const struct settings *settings, const char *directory, struct error *error)
{
    AUTO(db_release) PGconn *db = settings_connect(settings, error);
    AUTO(package_lookup_release) struct package_lookup lookup = {.is_patient = true};
    struct site site = site_of(settings, &lookup);
    struct import_tally tally = {0};
    if (!db || !xalt_import(db, &site, directory, &tally, error))
        return false;
    print_tally(&tally);
    return true;
}

static char *read_accounting(const char *path, const char *since, struct error *error)
{
    if (path)
        return typed_text_read(strcmp(path, "-") == 0 ? "/dev/stdin" : path,
                               ACCOUNTING_MEBIBYTES_MAX, error);
    AUTO_FREE char *day = date_parse("--since", since ? since : "2days", false, error);
    return day ? sacct_ask(day, error) : NULL;
}

static bool import_sacct(const struct settings *settings, const char *path, const char *since,
                         struct error *error)
{
    AUTO_FREE char *text = read_accounting(path, since, error);
    AUTO(db_release) PGconn *db = text ? settings_connect(settings, error) : NULL;
    const char *cluster = site_of(settings, NULL).cluster;
    struct sacct_tally tally = {0};
    if (!db ||
        !sacct_import(db, cluster, path ? path : "sacct's output", span_of(text), &tally, error) ||
        !db_add_up(db, error))
        return false;
    printf("Jobs that have ended: %" PRIu64 ". Stored, since they have runs on %s: %" PRIu64 ".\n",
           tally.jobs, cluster, tally.stored);
    if (tally.unclear)
        print_warning("%" PRIu64 " lines of arrays or heterogeneous jobs were passed over; give "
                      "sacct the column JobIDRaw",
                      tally.unclear);
    return true;
}

static bool run(char **words, struct error *error)
{
    const char *operands[2] = {NULL};
    const char *since = NULL;
    const struct cli_option options[] = {OPTION_VALUE("--since", &since), {0}};
    size_t tool;
    if (!cli_parse(&(struct cli_syntax){"import", options, operands, 2}, words, error) ||
        !cli_choose("tool", operands[0], CHOICES("xalt", "sacct"), &tool, error))
        return false;
    bool is_xalt = tool == 0;
    if (is_xalt && !operands[1])
        return FAIL_USAGE(error, "name the folder, as in: libcensus import xalt /var/xalt");
    if (since && operands[1])
        return FAIL_USAGE(error, "--since is for 'import sacct' without a file");
    AUTO(settings_release) struct settings settings;
    if (!settings_load(&settings, error))
        return false;
    return is_xalt ? import_xalt(&settings, operands[1], error)
                   : import_sacct(&settings, operands[1], since, error);
}

const struct subcommand command_import = {
    "import",
    "load XALT's records, or Slurm's accounting",
    "usage: libcensus import xalt DIR\n"
    "       libcensus import sacct [--since DATE | FILE]\n"
    "\n"
    "xalt loads the link, run and package records that XALT wrote under DIR as JSON files. Each "
    "is\n"
    "loaded once, however often this is run. A bad file is named and passed over. No file is "
    "changed.\n"
    "\n"
    "sacct loads the states, cores and exit codes of the jobs whose runs have been collected. It\n"
    "runs sacct, or reads its output with --parsable2 from FILE; - is the standard input. It too\n"
    "may be run again.\n"
    "\n"
    "  --since DATE   the first day to ask sacct for; by default, two days ago\n",
    run,
};
