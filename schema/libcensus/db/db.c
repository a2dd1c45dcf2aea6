#include "schema/libcensus/db/db.h"

#include <string.h>

#include "audit/base/pattern.h"

/* The SQLSTATEs for a schema, table, column or function that is not there. */
#define STATES_OF_OLD_SCHEMA SPAN("3F000 42P01 42703 42883")
#define STATES_OF_BAD_DATA SPAN("21* 22* 23* 54* XX000")
#define STATES_OF_LOCKS SPAN("55P03 40P01")
#define STATE_OWN_MESSAGE SPAN("P0001") /* from a function of ours */
#define STATE_NO_CONNECTION SPAN("08001")
#define STATE_NO_PRIVILEGE SPAN("42501")

enum {
    COPY_CHUNK_SIZE = 1 << 20
};

void db_address_release(struct db_address *address)
{
    free(address->connection);
    free(address->origin);
}

char *db_option(const char *connection, const char *keyword)
{
    PQconninfoOption *options = PQconninfoParse(connection, NULL);
    char *value = NULL;
    for (const PQconninfoOption *option = options; option && option->keyword && !value; option++)
        if (option->val && strcmp(option->keyword, keyword) == 0)
            value = must(strdup(option->val));
    PQconninfoFree(options);
    return value;
}

static struct span first_line(const char *message)
{
    struct span rest = span_of(message);
    return pattern_trim(span_take_until(&rest, '\n'));
}

static void ignore_notice(void *context, const char *message)
{
    (void)context;
    (void)message;
}

PGconn *db_connect(const struct db_address *address, struct error *error)
{
    /* The connection string overrides what stands before it, and not what follows. */
    const char *keywords[] = {"connect_timeout",
                              "fallback_application_name",
                              "keepalives_idle",
                              "keepalives_interval",
                              "dbname",
                              "client_encoding",
                              NULL};
    const char *values[] = {getenv("PGCONNECT_TIMEOUT") ? NULL : "10",
                            "libcensus",
                            "60",
                            "10",
                            address->connection,
                            "UTF8",
                            NULL};
    AUTO(db_release) PGconn *db = must(PQconnectdbParams(keywords, values, true));
    if (PQstatus(db) == CONNECTION_OK) {
        PQsetNoticeProcessor(db, ignore_notice, NULL);
        return TAKE(db);
    }
    struct span cause = first_line(PQerrorMessage(db));
    if (address->origin)
        error_set(error, false, "cannot reach the database: %.*s; start its server, or correct %s",
                  SPAN_ARGUMENTS(cause), address->origin);
    else
        error_set(error, false,
                  "cannot reach the private database: %.*s; run 'libcensus db start', or name "
                  "another database in LIBCENSUS_DB",
                  SPAN_ARGUMENTS(cause));
    return NULL;
}

void db_release(PGconn **db)
{
    PQfinish(*db);
    *db = NULL;
}

void db_result_release(PGresult **result)
{
    PQclear(*result);
}

static enum error_kind kind_of(struct span state)
{
    if (pattern_list_matches(STATES_OF_BAD_DATA, state))
        return ERROR_DATA;
    if (pattern_list_matches(STATES_OF_OLD_SCHEMA, state))
        return ERROR_SCHEMA;
    return pattern_list_matches(STATES_OF_LOCKS, state) ? ERROR_LOCK : ERROR_OTHER;
}

static bool check(PGconn *db, const PGresult *result, struct error *error)
{
    ExecStatusType status = PQresultStatus(result);
    if (status == PGRES_COMMAND_OK || status == PGRES_TUPLES_OK || status == PGRES_COPY_IN)
        return true;
    const char *primary = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
    struct span cause = first_line(primary ? primary : PQerrorMessage(db));
    struct span state = span_of(PQresultErrorField(result, PG_DIAG_SQLSTATE));
    /* Of a shard, the message says only that it cannot be reached. */
    const char *detail = PQresultErrorField(result, PG_DIAG_MESSAGE_DETAIL);
    struct span why = span_equals(state, STATE_NO_CONNECTION) ? first_line(detail) : NO_SPAN;
    const char *way_out = "";
    if (kind_of(state) == ERROR_SCHEMA)
        way_out = "; run 'libcensus db migrate' to create or upgrade the schema";
    else if (span_equals(state, STATE_NO_PRIVILEGE))
        way_out = "; connect as a role that may, or ask the database's owner for a grant";
    if (span_equals(state, STATE_OWN_MESSAGE))
        return FAIL(error, "%.*s", SPAN_ARGUMENTS(cause));
    error_set(error, false, "database %s: %.*s%s%.*s%s", PQdb(db), SPAN_ARGUMENTS(cause),
              why.size ? ": " : "", (int)why.size, why.size ? why.data : "", way_out);
    error->kind = kind_of(state);
    return false;
}

PGresult *db_query(PGconn *db, const char *sql, const char *const *parameters, struct error *error)
{
    int count = 0;
    while (parameters && parameters[count])
        count++;
    AUTO(db_result_release)
    PGresult *result = parameters ? PQexecParams(db, sql, count, NULL, parameters, NULL, NULL, 0)
                                  : PQexec(db, sql);
    return check(db, result, error) ? TAKE(result) : NULL;
}

bool db_execute(PGconn *db, const char *sql, const char *const *parameters, struct error *error)
{
    AUTO(db_result_release) PGresult *result = db_query(db, sql, parameters, error);
    return result != NULL;
}

bool db_send(PGconn *db, const char *sql, struct error *error)
{
    return PQsendQuery(db, sql) || check(db, NULL, error);
}

bool db_await(PGconn *db, struct error *error)
{
    bool is_done = true;
    for (PGresult *result; (result = PQgetResult(db)); PQclear(result))
        is_done = is_done && check(db, result, error);
    return is_done;
}

char *db_value(PGconn *db, const char *sql, const char *const *parameters, struct error *error)
{
    AUTO(db_result_release) PGresult *result = db_query(db, sql, parameters, error);
    if (!result)
        return NULL;
    return must(strdup(PQntuples(result) ? PQgetvalue(result, 0, 0) : ""));
}

bool db_copy(PGconn *db, const char *sql, struct span rows, struct error *error)
{
    if (!db_execute(db, sql, NULL, error))
        return false;
    bool is_sent = true;
    for (; rows.size && is_sent; rows = span_skip(rows, COPY_CHUNK_SIZE))
        is_sent = PQputCopyData(db, rows.data, (int)span_head(rows, COPY_CHUNK_SIZE).size) == 1;
    if (!is_sent || PQputCopyEnd(db, NULL) != 1)
        return check(db, NULL, error);
    AUTO(db_result_release) PGresult *result = PQgetResult(db);
    PQclear(PQgetResult(db)); /* the NULL that ends the command */
    return check(db, result, error);
}

bool db_sorted_values(PGconn *db, const char *sql, struct strings *strings, struct error *error)
{
    AUTO(db_result_release) PGresult *result = db_query(db, sql, NULL, error);
    for (int row = 0; result && row < PQntuples(result); row++)
        strings_add(strings, span_of(PQgetvalue(result, row, 0)));
    strings_sort_unique(strings);
    return result != NULL;
}
