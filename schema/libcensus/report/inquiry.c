#include "schema/libcensus/report/inquiry.h"

#include "schema/sql/sql.h"

bool inquiry_begin(struct inquiry *inquiry, struct error *error)
{
    AUTO_FREE char *is_sample = db_execute(inquiry->db, sql_begin_report, NULL, error)
                                    ? db_value(inquiry->db, sql_is_sample, NULL, error)
                                    : NULL;
    inquiry->is_sample = is_sample && *is_sample == 't';
    return is_sample &&
           (!inquiry->is_anonymous || anonymizer_load(&inquiry->anonymizer, inquiry->db, error));
}

void inquiry_release(struct inquiry *inquiry)
{
    anonymizer_release(&inquiry->anonymizer);
    db_release(&inquiry->db);
}

bool inquiry_ask(const struct inquiry *inquiry, const char *name, const char *value,
                 struct error *error)
{
    return db_execute(inquiry->db, sql_ask, DB_PARAMETERS(name, value), error);
}

PGresult *inquiry_query(const struct inquiry *inquiry, const char *sql,
                        const char *const *parameters, struct error *error)
{
    PGresult *result = db_query(inquiry->db, sql, parameters, error);
    if (result && inquiry->is_anonymous)
        anonymize(&inquiry->anonymizer, result);
    return result;
}
