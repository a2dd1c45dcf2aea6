/* The actions add-shard and remove-shard of `libcensus db`. */
#include <string.h>

#include "linkstamp/base/json.h"
#include "schema/libcensus/cli/cli.h"
#include "schema/libcensus/db/steps.h"
#include "schema/sql/sql.h"

enum {
    NAME_SIZE_MAX = 40
};

static bool check_name(const char *name, struct error *error)
{
    size_t size = strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_-");
    if (!size || size > NAME_SIZE_MAX || name[size])
        return FAIL_USAGE(error,
                          "a shard's name has up to %d of a-z, 0-9, _ and -, as in: libcensus db "
                          "add-shard beta 'host=db2 dbname=census'",
                          NAME_SIZE_MAX);
    return true;
}

/* As a JSON object. */
static char *options_of(const char *connection, struct error *error)
{
    PQconninfoOption *options = PQconninfoParse(connection, NULL);
    json_auto_t *object = must(json_object());
    for (const PQconninfoOption *option = options; option && option->keyword; option++)
        if (option->val)
            json_object_set_new(object, option->keyword, json_bytes(span_of(option->val)));
    PQconninfoFree(options);
    if (json_object_size(object))
        return must(json_dumps(object, 0));
    error_set(error, true,
              "give the shard's connection string after its name, like 'host=db2 dbname=census "
              "user=census password=...'");
    return NULL;
}

struct change {
    const char *sql;
    const char *const *values;
};

static bool make_change(PGconn *db, void *context, struct error *error)
{
    const struct change *change = context;
    AUTO_FREE char *refusal = db_value(db, change->sql, change->values, error);
    if (!refusal)
        return false;
    if (*refusal)
        return FAIL(error, "%s", refusal);
    return true;
}

static bool change(const struct settings *settings, const char *sql, const char *const *values,
                   struct error *error)
{
    const struct step step = {.run = make_change,
                              .context = &(struct change){sql, values},
                              .tables = "",
                              .excludes_readers = true};
    AUTO(db_release) PGconn *db = settings_connect(settings, error);
    if (!db || !step_run(db, &step, error))
        return FAIL(error, "shard %s: %s", values[0], error->text);
    AUTO_FREE char *shards = db_value(db, sql_list_shards, NULL, error);
    if (!shards)
        return false;
    printf("The views of %s show its own rows%s%s.\n", PQdb(db), *shards ? ", and those of: " : "",
           shards);
    return true;
}

bool db_add_shard(const struct settings *settings, char **words, struct error *error)
{
    const char *operands[2] = {"", ""};
    if (!cli_parse(&(struct cli_syntax){"db", NULL, operands, 2}, words, error) ||
        !check_name(operands[0], error))
        return false;
    AUTO_FREE char *options = options_of(operands[1], error);
    return options && change(settings, sql_add_shard, DB_PARAMETERS(operands[0], options), error);
}

bool db_remove_shard(const struct settings *settings, char **words, struct error *error)
{
    const char *name = "";
    if (!cli_parse(&(struct cli_syntax){"db", NULL, &name, 1}, words, error))
        return false;
    if (!check_name(name, error))
        return false;
    return change(settings, sql_remove_shard, DB_PARAMETERS(name), error);
}
