#include "schema/libcensus/db/removal.h"

#include "schema/libcensus/db/steps.h"
#include "schema/libcensus/db/sums.h"
#include "schema/sql/sql.h"

static bool drop_months(PGconn *db, const char *terms, struct error *error)
{
    AUTO(db_result_release)
    PGresult *months = db_query(db, sql_months_to_drop, DB_PARAMETERS(terms), error);
    for (int row = 0; months && row < PQntuples(months); row++) {
        const char *month = PQgetvalue(months, row, 0);
        AUTO_FREE char *tables = format("^run_[a-z]+(_%s)?$", month);
        struct step step = {.sql = sql_drop_month,
                            .parameters = DB_PARAMETERS(month),
                            .tables = tables,
                            .excludes_readers = true,
                            .stops_loads = true};
        if (!step_run(db, &step, error))
            return false;
    }
    return months != NULL;
}

static bool fold_temporary_workloads(PGconn *db, const char *first_kept, struct error *error)
{
    AUTO(db_result_release)
    PGresult *lists = db_query(db, sql_workloads_to_fold, DB_PARAMETERS(first_kept), error);
    for (int row = 0; lists && row < PQntuples(lists); row++) {
        struct step step = {.sql = sql_fold_workloads,
                            .parameters = DB_PARAMETERS(PQgetvalue(lists, row, 0), first_kept),
                            .tables = "^workload$",
                            .stops_loads = true};
        if (!step_run(db, &step, error))
            return false;
    }
    return lists != NULL;
}

static bool drop_unused(PGconn *db, struct error *error)
{
    const struct step trace_names = {.sql = sql_drop_unused_trace_names, .tables = "^trace_lock$"};
    return steps_run_task(db, "drop unused environments", "{}", error) &&
           step_run(db, &trace_names, error) && db_add_up(db, error);
}

/* Arguments go first, since no reader can be in the way of that. */
bool removal_prune(PGconn *db, const char *first_kept, const char *first_arguments,
                   struct error *error)
{
    AUTO_FREE char *terms =
        db_value(db, sql_terms_of_prune, DB_PARAMETERS(first_kept, first_arguments), error);
    if (!terms)
        return false;
    if (!steps_run_task(db, "prune arguments", terms, error))
        return false;
    if (!drop_months(db, terms, error))
        return false;
    if (!steps_run_task(db, "prune runs", terms, error))
        return false;
    if (!fold_temporary_workloads(db, first_kept, error))
        return false;
    return drop_unused(db, error);
}

bool removal_begin_forgetting(PGconn *db, const char *person, struct error *error)
{
    const struct step step = {
        .sql = sql_begin_forgetting, .parameters = DB_PARAMETERS(person), .tables = "^forgetting$"};
    return step_run(db, &step, error);
}

bool removal_forget(PGconn *db, const char *person, struct error *error)
{
    /* The loads that began before the note was made do not take the person's lock. */
    if (!steps_await_loads(db, error))
        return false;
    AUTO_FREE char *who = db_value(db, sql_know_person, DB_PARAMETERS(person), error);
    const struct step sums = {
        .sql = sql_forget_at_once, .parameters = DB_PARAMETERS(who), .tables = "^forgetting$"};
    if (!who)
        return false;
    if (!steps_run_task(db, "forget", who, error))
        return false;
    if (!step_run(db, &sums, error))
        return false;
    return drop_unused(db, error);
}

bool removal_end_forgetting(PGconn *db, const char *person, struct error *error)
{
    AUTO_FREE char *is_known = db_value(db, sql_is_known_again, DB_PARAMETERS(person), error);
    if (is_known && *is_known == 't')
        return FAIL(error,
                    "database %s has loaded more of their records meanwhile; run this again once "
                    "their last job has ended",
                    PQdb(db));
    const struct step step = {
        .sql = sql_end_forgetting, .parameters = DB_PARAMETERS(person), .tables = "^forgetting$"};
    return is_known && step_run(db, &step, error);
}
