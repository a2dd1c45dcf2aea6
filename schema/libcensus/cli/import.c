#include <inttypes.h>

#include "schema/libcensus/cli/cli.h"
#include "schema/libcensus/import/xalt.h"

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

static bool run(char **words, struct error *error)
{
    const char *operands[2] = {NULL};
    size_t tool;
    if (!cli_parse(&(struct cli_syntax){"import", NULL, operands, 2}, words, error) ||
        !cli_choose("tool", operands[0], CHOICES("xalt"), &tool, error))
        return false;
    if (!operands[1])
        return FAIL_USAGE(error, "name the folder, as in: libcensus import xalt /var/xalt");
    AUTO(settings_release) struct settings settings;
    if (!settings_load(&settings, error))
        return false;
    AUTO(db_release) PGconn *db = settings_connect(&settings, error);
    AUTO(package_lookup_release) struct package_lookup lookup = {.is_patient = true};
    struct site site = site_of(&settings, &lookup);
    struct import_tally tally = {0};
    if (!db || !xalt_import(db, &site, operands[1], &tally, error))
        return false;
    print_tally(&tally);
    return true;
}

const struct subcommand command_import = {
    "import",
    "load XALT's records",
    "usage: libcensus import xalt DIR\n"
    "\n"
    "Loads the link, run and package records that XALT wrote under DIR as JSON files. Each is\n"
    "loaded once, however often this is run. A bad file is named and passed over. No file is "
    "changed.\n",
    run,
};
