#include "schema/libcensus/report/report_query.h"

#include <string.h>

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

bool report_query_warn(const struct report_query *query, const char *report, struct error *error)
{
    AUTO(db_result_release)
    PGresult *warnings = db_query(query->db, sql_filter_warnings, DB_PARAMETERS(report), error);
    for (int row = 0; warnings && row < PQntuples(warnings); row++)
        print_warning("%s", PQgetvalue(warnings, row, 0));
    return warnings != NULL;
}

char *report_query_find_job(const struct report_query *query, const char *typed,
                            struct error *error)
{
    AUTO(db_result_release) PGresult *jobs = db_query(query->db, sql_find_job, NULL, error);
    if (!jobs)
        return NULL;
    if (PQntuples(jobs) == 0)
        return must(strdup(typed));
    if (PQntuples(jobs) > 1) {
        error_set(error, false,
                  "%s may mean several jobs, such as %s and %s; name one, or give --cluster", typed,
                  PQgetvalue(jobs, 0, 0), PQgetvalue(jobs, 1, 0));
        return NULL;
    }
    const char *id = PQgetvalue(jobs, 0, 0);
    if (!report_query_set_filter(query, "job_id", id, error) ||
        !report_query_set_filter(query, "step", PQgetvalue(jobs, 0, 1), error))
        return NULL;
    return must(strdup(id));
}
