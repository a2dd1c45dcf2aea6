#include "schema/libcensus/report/report_query.h"

#include "schema/sql/sql.h"

bool report_query_begin(struct report_query *query, struct error *error)
{
    if (!db_execute(query->db, sql_begin_report, NULL, error))
        return false;
    AUTO_FREE char *is_sample = db_value(query->db, sql_is_sample, NULL, error);
    query->is_sample = is_sample && *is_sample == 't';
    if (!is_sample)
        return false;
    return !query->is_anonymous || anonymizer_load(&query->anonymizer, query->db, error);
}

void report_query_release(struct report_query *query)
{
    anonymizer_release(&query->anonymizer);
    db_release(&query->db);
}

bool report_query_set_filter(const struct report_query *query, const char *name, const char *value,
                             struct error *error)
{
    return db_execute(query->db, sql_ask, DB_PARAMETERS(name, value), error);
}

PGresult *report_query_run(const struct report_query *query, const char *sql,
                           const char *const *parameters, struct error *error)
{
    PGresult *result = db_query(query->db, sql, parameters, error);
    if (result && query->is_anonymous)
        anonymize(&query->anonymizer, result);
    return result;
}
