#include "schema/libcensus/db/shards.h"

#include <string.h>

#include "schema/sql/sql.h"

/* The columns of shard_addresses. */
enum {
    NAME,
    IDENTITY,
    CONNECTION
};

/* A foreign server also has options of its own, which libpq would refuse. */
static char *keywords_of_libpq(void)
{
    AUTO(buffer_release) struct buffer keywords = {0};
    buffer_open(&keywords);
    PQconninfoOption *options = must(PQconninfoParse("", NULL));
    for (const PQconninfoOption *option = options; option->keyword; option++)
        fprintf(keywords.stream, "%s ", option->keyword);
    PQconninfoFree(options);
    return buffer_take(&keywords);
}

static PGconn *connect_to_shard(const PGresult *shards, int row, struct error *error)
{
    struct db_address address = {PQgetvalue(shards, row, CONNECTION),
                                 "its address, which must also work from this machine"};
    AUTO(db_release) PGconn *db = db_connect(&address, error);
    AUTO_FREE char *identity = db ? db_value(db, sql_identity, NULL, error) : NULL;
    if (!identity)
        return NULL;
    if (strcmp(identity, PQgetvalue(shards, row, IDENTITY)) == 0)
        return TAKE(db);
    error_set(error, false, "from this machine its address leads to another database");
    return NULL;
}

bool shards_visit(PGconn *head, server_action *action, void *context, struct error *error)
{
    AUTO_FREE char *keywords = keywords_of_libpq();
    AUTO(db_result_release)
    PGresult *shards = db_query(head, sql_shard_addresses, DB_PARAMETERS(keywords), error);
    if (!shards)
        return false;
    AUTO(buffer_release) struct buffer missed = {0};
    buffer_open(&missed);
    for (int row = 0; row < PQntuples(shards); row++) {
        const char *name = PQgetvalue(shards, row, NAME);
        AUTO(db_release) PGconn *db = connect_to_shard(shards, row, error);
        if (db && action(db, name, context, error))
            continue;
        if (error->is_usage)
            return false;
        fprintf(missed.stream, "shard %s was missed: %s. ", name, error->text);
    }
    struct span causes = buffer_span(&missed);
    if (causes.size)
        return FAIL(error, "%sThe same command finishes the job when it is run again", causes.data);
    return true;
}

bool servers_visit(PGconn *head, server_action *action, void *context, struct error *error)
{
    struct error missed;
    bool has_reached_all = shards_visit(head, action, context, &missed);
    if (!action(head, NULL, context, error))
        return false;
    if (!has_reached_all)
        *error = missed;
    return has_reached_all;
}
