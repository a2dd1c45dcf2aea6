#include "schema/libcensus/report/report_query.h"

#include <string.h>

#include "linkstamp/base/text.h"
#include "schema/libcensus/config/settings.h"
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

bool report_query_open(struct report_query *query, json_t *asked, struct error *error)
{
    AUTO(settings_release) struct settings settings;
    if (!settings_load(&settings, error))
        return false;
    query->db = settings_connect(&settings, error);
    if (!query->db || !report_query_begin(query, error))
        return false;
    for (void *at = json_object_iter(asked); at; at = json_object_iter_next(asked, at))
        if (!report_query_set_filter(query, json_object_iter_key(at),
                                     json_string_value(json_object_iter_value(at)), error))
            return false;
    return true;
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

char *report_query_require_job(const struct report_query *query, const char *typed,
                               struct error *error)
{
    AUTO_FREE char *text = text_from_bytes(span_of(typed));
    if (!report_query_set_filter(query, "job_id", text, error))
        return NULL;
    AUTO(db_result_release) PGresult *owners = db_query(query->db, sql_job_owners, NULL, error);
    if (!owners)
        return NULL;
    if (PQntuples(owners) == 1)
        return report_query_find_job(query, text, error);
    if (PQntuples(owners) == 0)
        error_set(error, false, "no run of job %s is known, or none that you may see", typed);
    else
        error_set(error, false,
                  "%s is a job of %s on %s, and one of %s on %s; give --cluster or --user", typed,
                  PQgetvalue(owners, 0, 1), PQgetvalue(owners, 0, 0), PQgetvalue(owners, 1, 1),
                  PQgetvalue(owners, 1, 0));
    return NULL;
}
