/* The actions prune and forget of `libcensus db`. Each says what it would do, before it does. */
#include <string.h>

#include "linkstamp/base/text.h"
#include "schema/cli/cli.h"
#include "schema/db/migrate.h"
#include "schema/report/dates.h"
#include "schema/sql/sql.h"

/* Sets `is_agreed` if --yes was given, or someone at a terminal says so. */
static bool propose(PGconn *db, const char *plan, bool *is_agreed, struct error *error)
{
    AUTO_FREE char *shards = db_value(db, sql_list_shards, NULL, error);
    if (!shards)
        return false;
    printf("This %s from database %s:\n%s\nThe totals in reports stay.\n",
           *is_agreed ? "removes" : "would remove", PQdb(db), plan);
    if (*shards)
        printf("Its shards are not changed; run this on each of them too: %s.\n", shards);
    *is_agreed = *is_agreed || cli_confirm();
    fflush(stdout);
    return true;
}

bool db_prune(const struct settings *settings, char **words, struct error *error)
{
    const char *before = "13 months";
    const char *arguments_before = "3 months";
    bool is_agreed = false;
    const struct cli_option options[] = {{"--before", NULL, &before},
                                         {"--arguments-before", NULL, &arguments_before},
                                         {"--yes", &is_agreed, NULL},
                                         {0}};
    if (!cli_parse(&(struct cli_syntax){"db", options, NULL, 0}, words, error))
        return false;
    AUTO_FREE char *first_run = date_parse("--before", before, false, error);
    AUTO_FREE char *first_arguments =
        first_run ? date_parse("--arguments-before", arguments_before, false, error) : NULL;
    if (!first_arguments)
        return false;
    const char *const *days = DB_PARAMETERS(
        first_run, strcmp(first_arguments, first_run) > 0 ? first_arguments : first_run);
    AUTO(db_release) PGconn *db = settings_connect(settings, error);
    AUTO_FREE char *plan = db ? db_value(db, sql_plan_prune, days, error) : NULL;
    if (!plan || !propose(db, plan, &is_agreed, error) ||
        (is_agreed && !db_execute(db, sql_prune, days, error)))
        return false;
    if (is_agreed)
        puts("Done.");
    return true;
}

bool db_forget(const struct settings *settings, char **words, struct error *error)
{
    const char *typed = "";
    bool is_agreed = false;
    const struct cli_option options[] = {{"--yes", &is_agreed, NULL}, {0}};
    if (!cli_parse(&(struct cli_syntax){"db", options, &typed, 1}, words, error))
        return false;
    if (!*typed || strchr(typed, '/'))
        return FAIL_USAGE(error, "name the user, as in: libcensus db forget alice");
    AUTO_FREE char *user = text_from_bytes(span_of(typed));
    AUTO(db_release) PGconn *db = settings_connect(settings, error);
    AUTO_FREE char *plan = db ? db_value(db, sql_plan_forget, DB_PARAMETERS(user), error) : NULL;
    if (plan && !*plan)
        return FAIL(
            error, "database %s holds nothing of a user '%s'; its shards, if any, are not searched",
            PQdb(db), user);
    if (!plan || !propose(db, plan, &is_agreed, error))
        return false;
    AUTO_FREE char *salt = is_agreed ? db_secret(error) : NULL;
    AUTO_FREE char *pseudonym =
        salt ? db_value(db, sql_forget, DB_PARAMETERS(user, salt), error) : NULL;
    if (pseudonym)
        printf("Done. Their totals now stand under %s.\n", pseudonym);
    return pseudonym || !is_agreed;
}
