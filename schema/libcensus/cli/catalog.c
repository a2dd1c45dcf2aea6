#include <inttypes.h>

#include "linkstamp/base/text.h"
#include "linkstamp/signatures/signatures.h"
#include "schema/libcensus/advisories/advisories.h"
#include "schema/libcensus/advisories/ecosystems.h"
#include "schema/libcensus/catalog/lmod.h"
#include "schema/libcensus/cli/cli.h"
#include "schema/libcensus/import/modules.h"
#include "schema/libcensus/import/scanned.h"
#include "schema/libcensus/import/site_lists.h"
#include "schema/sql/sql.h"

static bool scan(const struct settings *settings, char **words, struct error *error)
{
    size_t most;
    AUTO_FREE const char **places = cli_operand_room(words, &most);
    if (!cli_parse(&(struct cli_syntax){"catalog", NULL, places, most}, words, error))
        return false;
    if (!*places)
        return FAIL_USAGE(error, "name a folder, as in: libcensus catalog scan /opt/apps");
    AUTO(db_release) PGconn *db = settings_connect(settings, error);
    AUTO(package_lookup_release) struct package_lookup lookup = {.is_patient = true};
    struct site site = site_of(settings, &lookup);
    struct scan_tally tally = {0};
    if (!db || !scanned_load(db, &site, places, &tally, error))
        return false;
    printf("Binaries: %" PRIu64 ". Stamps loaded: %" PRIu64 ". Passed over: %" PRIu64 ".\n"
           "Installed versions of packages in the catalogue: %" PRIu64 ".\n",
           tally.binaries, tally.stamps, tally.passed_over, tally.installed);
    return true;
}

/* The one operand, or NULL. */
static const char *file_operand(char **words, struct error *error)
{
    const char *files[2] = {NULL};
    if (!cli_parse(&(struct cli_syntax){"catalog", NULL, files, 2}, words, error))
        return NULL;
    if (!files[0] || files[1])
        error_set(error, true, "name one file; see 'libcensus catalog --help'");
    return files[1] ? NULL : files[0];
}

static bool load_lmod(const struct settings *settings, char **words, struct error *error)
{
    const char *path = file_operand(words, error);
    AUTO(modules_release) struct map modules = {0};
    if (!path || !lmod_read(path, &modules, error))
        return false;
    AUTO(db_release) PGconn *db = settings_connect(settings, error);
    struct site site = site_of(settings, NULL);
    if (!db || !modules_load(db, &site, &modules, error))
        return false;
    printf("Modules in the catalogue for this cluster: %zu.\n", modules.count);
    return true;
}

static bool load_families(const struct settings *settings, char **words, struct error *error)
{
    const char *path = file_operand(words, error);
    return path && site_families_replace(settings, path, error);
}

static bool replace_list(const struct settings *settings, char **words,
                         const struct site_list *list, struct error *error)
{
    const char *path = file_operand(words, error);
    return path && site_list_replace(settings, list, path, error);
}

static bool load_advisories(const struct settings *settings, char **words, struct error *error)
{
    size_t most;
    AUTO_FREE const char **paths = cli_operand_room(words, &most);
    AUTO(strings_release) struct strings systems = {0};
    const struct cli_option options[] = {OPTION_VALUES("--system", &systems), {0}};
    if (!cli_parse(&(struct cli_syntax){"catalog", options, paths, most}, words, error))
        return false;
    if (!*paths)
        return FAIL_USAGE(error, "name OSV files, directories or zip archives");
    for (size_t i = 0; i < systems.count; i++)
        if (!ecosystem_is_distribution(span_of(systems.items[i])))
            return FAIL_USAGE(
                error, "--system takes a name such as Debian:12 or 'Rocky Linux:9', not '%s'",
                systems.items[i]);
    if (!systems.count)
        ecosystems_add_own_system(&systems);
    return advisories_load(settings, paths, &systems, error);
}

/* In the form of the file that changes them. */
static bool print_conventions(const struct settings *settings, struct error *error)
{
    enum {
        MEANING,
        NAME,
        ITEMS
    };
    AUTO(db_release) PGconn *db = settings_connect(settings, error);
    if (!db)
        return false;
    AUTO(db_result_release) PGresult *rows = db_query(db, sql_list_conventions, NULL, error);
    for (int row = 0; rows && row < PQntuples(rows); row++) {
        printf("# %s\n%s = ", PQgetvalue(rows, row, MEANING), PQgetvalue(rows, row, NAME));
        text_print_visible(stdout, span_of(PQgetvalue(rows, row, ITEMS)));
        putchar('\n');
    }
    return rows != NULL;
}

static bool conventions(const struct settings *settings, char **words, struct error *error)
{
    if (!*words)
        return print_conventions(settings, error);
    return replace_list(settings, words, &list_of_conventions, error);
}

static bool applications(const struct settings *settings, char **words, struct error *error)
{
    if (*words)
        return replace_list(settings, words, &list_of_applications, error);
    fputs(built_in_applications, stdout);
    return true;
}

static bool run(char **words, struct error *error)
{
    static const struct site_list *const lists[] = {&list_of_patterns, &list_of_staff,
                                                    &list_of_accounts};
    static cli_action *const others[] = {
        scan,          load_lmod,   load_families,   catalog_flag,     catalog_unflag,
        catalog_flags, conventions, load_advisories, catalog_warnings, applications};
    size_t action;
    if (!cli_choose("action", *words,
                    CHOICES("scan", "lmod", "families", "flag", "unflag", "flags", "conventions",
                            "advisories", "warnings", "applications", "patterns", "staff",
                            "accounts"),
                    &action, error))
        return false;
    AUTO(settings_release) struct settings settings;
    if (!settings_load(&settings, error))
        return false;
    if (action < COUNT_OF(others))
        return others[action](&settings, words + 1, error);
    return replace_list(&settings, words + 1, lists[action - COUNT_OF(others)], error);
}

const struct subcommand command_catalog = {
    "catalog",
    "tell the database what is installed, and what is flagged",
    "usage: libcensus catalog scan DIR...\n"
    "       libcensus catalog lmod|patterns|staff|accounts|families FILE\n"
    "       libcensus catalog conventions|applications [FILE]\n"
    "       libcensus catalog flag PACKAGE[/RANGE] [--faulty] [--note TEXT]\n"
    "       libcensus catalog flag --compiler NAME[/RANGE] | --soname NAME | --build-id ID [...]\n"
    "       libcensus catalog flags [--format table|csv|json]\n"
    "       libcensus catalog unflag NUMBER\n"
    "       libcensus catalog advisories PATH... [--system NAME:RELEASE]...\n"
    "       libcensus catalog warnings FILE\n"
    "\n"
    "  scan       learn the packages, binaries and stamps under the folders, used or not\n"
    "  lmod       learn the modules in the output of: spider -o jsonReverseMapT $MODULEPATH\n"
    "  patterns   name packages by lines like '/opt/apps/{package}/{version}'\n"
    "  staff      the users that --exclude-staff leaves out: names, or @group\n"
    "  accounts   fields of science, from CSV with the columns 'account' and 'field'\n"
    "  families   the site's own API families, from lines like 'Solvers: solve_* factor'\n"
    "  conventions\n"
    "             which directories, uids and runtimes are the system's, a vendor's or the "
    "site's.\n"
    "             Without FILE it prints them; FILE has lines like 'site_directories += /stack'\n"
    "  applications\n"
    "             the site's own rules for 'libcensus report applications'.\n"
    "             Without FILE it prints the built-in ones, which show the form\n"
    "  flag       mark something as deprecated, or as faulty, for 'libcensus report flagged'.\n"
    "             A RANGE is like 1.10, 1.8..1.10, '<1.12' or '>=3.0,<3.0.7'\n"
    "  advisories load OSV files, directories and zip archives as flags. Those of a distribution\n"
    "             count only for this machine's release, or for each --system, such as Debian:12\n"
    "  warnings   write the flagged modules to FILE, from which Lmod's hook warns\n"
    "\n"
    "Each FILE replaces the one before it. Old runs and links are named anew.\n"
    "Run this as the database's owner. All but scan, lmod and patterns also go to its shards.\n",
    run,
};
