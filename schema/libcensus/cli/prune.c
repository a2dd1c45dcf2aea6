/* The action prune of `libcensus db`. It says what it would do, before it does. */
#include <string.h>

#include "schema/libcensus/cli/cli.h"
#include "schema/libcensus/db/removal.h"
#include "schema/libcensus/db/shards.h"
#include "schema/libcensus/db/steps.h"
#include "schema/libcensus/util/dates.h"
#include "schema/sql/sql.h"

struct request {
    const char *days[3]; /* the first whose runs are kept, and the first whose arguments are */
    bool is_agreed;
};

static bool print_plan(PGconn *db, const char *shard, void *context, struct error *error)
{
    const struct request *request = context;
    AUTO_FREE char *plan = db_value(db, sql_plan_prune, request->days, error);
    if (plan)
        printf("This %s from %s %s:\n%s\n", request->is_agreed ? "removes" : "would remove",
               shard ? "shard" : "database", shard ? shard : PQdb(db), plan);
    return plan != NULL;
}

static bool prune(PGconn *db, const char *shard, void *context, struct error *error)
{
    (void)shard;
    const struct request *request = context;
    return removal_prune(db, request->days[0], request->days[1], error);
}

bool db_prune(const struct settings *settings, char **words, struct error *error)
{
    const char *before = "13 months";
    const char *arguments_before = "3 months";
    const char *wait = NULL;
    struct request request = {0};
    const struct cli_option options[] = {OPTION_VALUE("--before", &before),
                                         OPTION_VALUE("--arguments-before", &arguments_before),
                                         OPTION_VALUE("--wait", &wait),
                                         OPTION_FLAG("--yes", &request.is_agreed),
                                         {0}};
    if (!cli_parse(&(struct cli_syntax){"db", options, NULL, 0}, words, error) ||
        !steps_set_wait(wait, error))
        return false;
    AUTO_FREE char *first_run = date_parse("--before", before, false, error);
    AUTO_FREE char *first_arguments =
        first_run ? date_parse("--arguments-before", arguments_before, false, error) : NULL;
    if (!first_arguments)
        return false;
    request.days[0] = first_run;
    request.days[1] = strcmp(first_arguments, first_run) > 0 ? first_arguments : first_run;

    AUTO(db_release) PGconn *db = settings_connect(settings, error);
    if (!db || !print_plan(db, NULL, &request, error))
        return false;
    /* With --yes, a shard that is away must not keep the other servers from being pruned. */
    if (!shards_visit(db, print_plan, &request, error) && !request.is_agreed)
        return false;
    puts("The totals in reports stay.");
    if (!request.is_agreed && !cli_confirm())
        return true;
    fflush(stdout);
    if (!servers_visit(db, prune, &request, error))
        return false;
    puts("Done.");
    return true;
}
