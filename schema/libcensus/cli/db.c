#include <string.h>

#include "audit/record/spool.h"
#include "linkstamp/base/text.h"
#include "schema/libcensus/cli/cli.h"
#include "schema/libcensus/db/migrate.h"
#include "schema/libcensus/db/server.h"
#include "schema/libcensus/db/steps.h"
#include "schema/libcensus/spool/folder.h"
#include "schema/sql/sql.h"

static bool migrate_at(const struct db_address *address, struct migration *migration,
                       struct error *error)
{
    AUTO(db_release) PGconn *db = db_connect(address, error);
    if (!db || !db_migrate(db, migration, error))
        return false;
    AUTO_FREE char *missing = db_value(db, sql_missing_roles, NULL, error);
    if (missing && *missing)
        printf("You may not create roles. To use them, have an administrator run this, and migrate "
               "again:\n  %s\n",
               missing);
    return missing != NULL;
}

static bool migrate(const struct settings *settings, char **words, struct error *error)
{
    const char *wait = NULL;
    const struct cli_option options[] = {OPTION_VALUE("--wait", &wait), {0}};
    if (!cli_parse(&(struct cli_syntax){"db", options, NULL, 0}, words, error) ||
        !steps_set_wait(wait, error))
        return false;
    AUTO(db_address_release) struct db_address address = {NULL, NULL};
    struct migration migration;
    if (!settings_address(settings, &address, error) || !migrate_at(&address, &migration, error))
        return false;
    const char *state = "was upgraded to";
    if (migration.from_version == migration.to_version)
        state = "is up to date, at";
    else if (migration.from_version == 0)
        state = "was created, at";
    printf("The schema %s version %d.\n", state, migration.to_version);
    return true;
}

/* On a machine without a spool, the user gets one beside the server. */
static bool provide_spool(const struct settings *settings, struct error *error)
{
    bool was_created;
    if (settings->spool_is_local)
        return folder_create(settings->spool, &was_created, error);
    if (strcmp(settings->spool, SPOOL_DEFAULT) != 0 || access(SPOOL_DEFAULT, F_OK) == 0)
        return true;
    AUTO_FREE char *own = settings_private_spool();
    return folder_create(own, &was_created, error);
}

static bool start(const struct settings *settings, struct error *error)
{
    AUTO(db_address_release) struct db_address address = {NULL, NULL};
    AUTO(db_address_release) struct db_address in_force = {NULL, NULL};
    struct migration migration;
    bool was_running;
    if (!server_start(&was_running, error) || !server_address(&address, "census", error) ||
        !migrate_at(&address, &migration, error) || !provide_spool(settings, error) ||
        !settings_address(settings, &in_force, error))
        return false;
    printf("The private server %s. Query it with:\n  psql ",
           was_running ? "is running already" : "has started");
    text_print_shell_word(stdout, span_of(address.connection));
    putchar('\n');
    if (in_force.origin && strcmp(in_force.connection, address.connection) != 0)
        printf("The other commands will not use it while %s is set.\n", in_force.origin);
    return true;
}

static bool stop(struct error *error)
{
    bool was_running;
    if (!server_stop(&was_running, error))
        return false;
    puts(was_running ? "The private server has stopped." : "The private server is not running.");
    return true;
}

static bool print_address(const struct settings *settings, struct error *error)
{
    AUTO(db_address_release) struct db_address address = {NULL, NULL};
    if (!settings_address(settings, &address, error))
        return false;
    puts(address.connection);
    return true;
}

static bool run(char **words, struct error *error)
{
    enum {
        START,
        STOP,
        MIGRATE,
        ADDRESS,
        FIRST_OTHER
    };
    static cli_action *const others[] = {db_sample, db_prune,     db_export,
                                         db_forget, db_add_shard, db_remove_shard};
    size_t action;
    if (!cli_choose("action", *words,
                    CHOICES("start", "stop", "migrate", "address", "sample", "prune", "export",
                            "forget", "add-shard", "remove-shard"),
                    &action, error) ||
        (action < FIRST_OTHER && action != MIGRATE &&
         !cli_parse(&(struct cli_syntax){"db", NULL, NULL, 0}, words + 1, error)))
        return false;
    if (action == STOP)
        return stop(error);
    AUTO(settings_release) struct settings settings;
    if (!settings_load(&settings, error))
        return false;
    if (action >= FIRST_OTHER)
        return others[action - FIRST_OTHER](&settings, words + 1, error);
    if (action == MIGRATE)
        return migrate(&settings, words + 1, error);
    if (action == ADDRESS)
        return print_address(&settings, error);
    return start(&settings, error);
}

const struct subcommand command_db = {
    "db",
    "a private server; the schema; pruning, export and shards",
    "usage: libcensus db start|stop|migrate|address\n"
    "       libcensus db sample [--runs N | --users N] [--seed N] [--until DATE]\n"
    "       libcensus db prune [--before DATE] [--arguments-before DATE] [--yes]\n"
    "       libcensus db export USER\n"
    "       libcensus db forget USER [--directories DIR:DIR...] [--yes]\n"
    "       libcensus db add-shard NAME CONNECTION | remove-shard NAME\n"
    "\n"
    "  start     start a PostgreSQL server that only you reach, with the schema in it. It lives\n"
    "            in ~/.local/state/libcensus, with a spool if the machine has none\n"
    "  stop      stop that server; its data stays\n"
    "  migrate   create or upgrade the schema in the database in force\n"
    "  address   print that database's connection string, for: psql \"$(libcensus db address)\"\n"
    "  sample    fill that database, which must be empty, with a year of a made-up centre:\n"
    "            N rows of runs (50000), up to DATE (today). The same options give the same data.\n"
    "            --users makes one as varied as a real centre, with 125 runs for each user\n"
    "  prune     drop runs older than 13 months, and arguments older than 3. Totals and links "
    "stay\n"
    "  export    print all that is stored of a user, as JSON\n"
    "  forget    remove a user's runs and private paths, but keep the totals. --directories names\n"
    "            their own, in place of those that it finds. Without --yes, this and prune only\n"
    "            say what they would do\n"
    "  add-shard   let this database's views show another server's rows too\n"
    "\n"
    "Prune, export and forget also act on the shards. Migrate, prune and forget give way to a\n"
    "session that holds them up, after 15 seconds or --wait SECONDS, and name it.\n"
    "In force is " DB_VARIABLE ", else the configuration's 'database', else the private server.\n",
    run,
};
