#include <inttypes.h>

#include "schema/cli/cli.h"
#include "schema/db/families.h"
#include "schema/ingest/scanned.h"
#include "schema/site/settings.h"
#include "schema/sql/sql.h"

static bool scan(const struct settings *settings, const char *const *places, struct error *error)
{
    if (!*places)
        return FAIL_USAGE(error, "name a folder, as in: libcensus catalog scan /opt/apps");
    AUTO(db_release) PGconn *db = settings_connect(settings, error);
    struct site site = settings_site(settings);
    struct scan_tally tally = {0};
    if (!db || !scanned_load(db, &site, places, &tally, error))
        return false;
    printf("Binaries: %" PRIu64 ". Stamps loaded: %" PRIu64 ". Passed over: %" PRIu64 ".\n",
           tally.binaries, tally.stamps, tally.passed_over);
    return true;
}

static bool load_families(const struct settings *settings, const char *const *files,
                          struct error *error)
{
    if (!files[0] || files[1])
        return FAIL_USAGE(error, "name one file, as in: libcensus catalog families site.txt");
    AUTO(families_release) struct families families = {0};
    if (!families_add_file(&families, *files, error))
        return false;
    AUTO(db_release) PGconn *db = settings_connect(settings, error);
    if (!db || !db_execute(db, sql_begin_write, NULL, error) ||
        !db_store_families(db, &families, false, error) || !db_execute(db, sql_commit, NULL, error))
        return false;
    printf("The site's table now has %zu pattern%s.\n", families.count,
           families.count == 1 ? "" : "s");
    return true;
}

static bool run(char **words, struct error *error)
{
    size_t most;
    AUTO_FREE const char **operands = cli_operand_room(words, &most);
    size_t action;
    if (!cli_parse(&(struct cli_syntax){"catalog", NULL, operands, most}, words, error) ||
        !cli_choose("action", operands[0], CHOICES("scan", "families"), &action, error))
        return false;
    AUTO(settings_release) struct settings settings;
    return settings_load(&settings, error) &&
           (action == 0 ? scan : load_families)(&settings, operands + 1, error);
}

const struct subcommand command_catalog = {
    "catalog",
    "tell the database what is installed",
    "usage: libcensus catalog scan DIR...\n"
    "       libcensus catalog families FILE\n"
    "\n"
    "  scan       load the stamps of the binaries under the folders, so that one linked\n"
    "             elsewhere joins its runs. It is safe to repeat\n"
    "  families   replace the site's own API families by those in FILE, which has lines like\n"
    "             'Solvers: solve_* factor'. Old links are named anew\n",
    run,
};
