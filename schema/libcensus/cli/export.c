/* The action export of `libcensus db`. */
#include <string.h>

#include "linkstamp/base/text.h"
#include "schema/libcensus/cli/cli.h"
#include "schema/libcensus/report/report_query.h"
#include "schema/sql/sql.h"

/* The rows come view by view, and are printed as they come. */
static bool print_rows(PGconn *db, bool *has_any, struct error *error)
{
    AUTO_FREE char *view = NULL;
    for (bool goes_on = true; goes_on;) {
        AUTO(db_result_release) PGresult *rows = db_query(db, sql_fetch_export, NULL, error);
        if (!rows)
            return false;
        for (int row = 0; row < PQntuples(rows); row++) {
            if (view && strcmp(view, PQgetvalue(rows, row, 0)) == 0) {
                fputs(",\n", stdout);
            } else {
                printf("%s\"%s\": [\n", view ? "\n],\n" : "{\n", PQgetvalue(rows, row, 0));
                free(view);
                view = must(strdup(PQgetvalue(rows, row, 0)));
            }
            fputs(PQgetvalue(rows, row, 1), stdout);
        }
        goes_on = PQntuples(rows) > 0;
    }
    *has_any = view != NULL;
    fputs(view ? "\n]\n}\n" : "", stdout);
    return true;
}

bool db_export(const struct settings *settings, char **words, struct error *error)
{
    const char *typed = "";
    if (!cli_parse(&(struct cli_syntax){"db", NULL, &typed, 1}, words, error))
        return false;
    if (!*typed || strchr(typed, ','))
        return FAIL_USAGE(error, "name one user, as in: libcensus db export alice >alice.json");
    AUTO_FREE char *user = text_from_bytes(span_of(typed));
    AUTO(report_query_release)
    struct report_query query = {.db = settings_connect(settings, error)};
    bool has_any;
    if (!query.db)
        return false;
    if (!report_query_begin(&query, error))
        return false;
    if (!report_query_set_filter(&query, "username", user, error))
        return false;
    if (!db_execute(query.db, sql_begin_export, NULL, error))
        return false;
    if (!print_rows(query.db, &has_any, error))
        return false;
    if (!has_any)
        return FAIL(error, "nothing is known of a user '%s', or nothing that you may see", user);
    return true;
}
