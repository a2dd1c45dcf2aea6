#include "schema/libcensus/db/steps.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>

#include "audit/base/sys.h"
#include "linkstamp/base/options.h"
#include "schema/libcensus/util/progress.h"
#include "schema/sql/sql.h"

#define UPKEEP_LOCK "^upkeep_lock$"
#define LOAD_LOCK "^load_lock$"

enum {
    /*
     * A load ends by itself. A reader may be a dump, or a transaction that someone has left
     * open.
     */
    SECONDS_FOR_LOADS = 60,
    SECONDS_FOR_OTHERS = 15,
    SECONDS_MAX = 86400,
    POLL_MICROSECONDS = 100000,
    PAGES_AT_ONCE = 16384,
};

static uint64_t chosen_seconds;

/* What a step was about to lock. */
struct obstacle {
    const char *tables;
    bool includes_readers;
};

bool steps_set_wait(const char *seconds, struct error *error)
{
    return !seconds || cli_count("--wait", seconds, SECONDS_MAX, &chosen_seconds, error);
}

static uint64_t now_in_seconds(void)
{
    return sys_clock(CLOCK_MONOTONIC) / NANOSECONDS_PER_SECOND;
}

static uint64_t patience(bool is_for_loads)
{
    if (chosen_seconds)
        return chosen_seconds;
    return is_for_loads ? SECONDS_FOR_LOADS : SECONDS_FOR_OTHERS;
}

/* Waits until the transactions that are in the way now have ended. `began` is when the wait did. */
static bool await(PGconn *db, struct obstacle obstacle, uint64_t began, struct error *error)
{
    AUTO_FREE char *transactions =
        db_value(db, sql_transactions_holding,
                 DB_PARAMETERS(obstacle.tables, obstacle.includes_readers ? "t" : "f"), error);
    while (transactions) {
        AUTO(db_result_release)
        PGresult *open = db_query(db, sql_sessions_of, DB_PARAMETERS(transactions), error);
        if (!open)
            return false;
        const char *sessions = PQgetvalue(open, 0, 0);
        bool are_loads = *PQgetvalue(open, 0, 1) != 'f';
        uint64_t waited = now_in_seconds() - began;
        if (!*sessions)
            return true;
        if (waited > patience(are_loads))
            return FAIL(error,
                        "database %s: gave way after %" PRIu64 " s to %s. Once that has ended, or "
                        "pg_terminate_backend has ended it, run this again to finish",
                        PQdb(db), waited, sessions);
        usleep(POLL_MICROSECONDS);
    }
    return false;
}

bool steps_await_loads(PGconn *db, struct error *error)
{
    return await(db, (struct obstacle){LOAD_LOCK, false}, now_in_seconds(), error);
}

static bool attempt(PGconn *db, const struct step *step, struct obstacle *obstacle,
                    struct error *error)
{
    *obstacle = (struct obstacle){UPKEEP_LOCK, false};
    if (!db_execute(db, sql_begin_step, NULL, error) ||
        (!step->takes_own_locks && !db_execute(db, sql_lock_upkeep, NULL, error)))
        return false;
    *obstacle = (struct obstacle){LOAD_LOCK, false};
    if (step->stops_loads && !db_execute(db, sql_lock_loads, NULL, error))
        return false;
    *obstacle = (struct obstacle){step->tables, step->excludes_readers};
    bool has_run = step->sql ? db_execute(db, step->sql, step->parameters, error)
                             : step->run(db, step->context, error);
    return has_run && db_execute(db, sql_commit, NULL, error);
}

bool step_run(PGconn *db, const struct step *step, struct error *error)
{
    uint64_t began = 0;
    struct obstacle obstacle;
    while (!attempt(db, step, &obstacle, error)) {
        struct error failure = *error;
        db_execute(db, sql_rollback, NULL, error);
        *error = failure;
        began = began ? began : now_in_seconds();
        if (failure.kind != ERROR_LOCK || !await(db, obstacle, began, error))
            return false;
        if (now_in_seconds() - began > patience(true) + SECONDS_FOR_OTHERS)
            return FAIL(error,
                        "database %s: gave way to one session after another; run this again to "
                        "finish, at a quieter time",
                        PQdb(db));
        usleep(POLL_MICROSECONDS);
    }
    return true;
}

struct counted_step {
    const char *sql;
    char *done; /* empty at the end */
};

static bool run_counted_step(PGconn *db, void *context, struct error *error)
{
    struct counted_step *counted = context;
    free(counted->done);
    counted->done = db_value(db, counted->sql, NULL, error);
    return counted->done != NULL;
}

bool steps_run_counted(PGconn *db, const struct counted_steps *work, struct error *error)
{
    AUTO_FREE char *total = db_value(db, work->total_sql, NULL, error);
    if (!total)
        return false;
    AUTO(progress_clear)
    struct progress progress = {.unit = work->unit, .total = strtoull(total, NULL, 10)};
    for (uint64_t all_done = 0; all_done <= 2 * progress.total;) {
        struct counted_step counted = {work->step_sql, NULL};
        const struct step step = {
            .run = run_counted_step, .context = &counted, .tables = work->tables};
        bool has_run = step_run(db, &step, error);
        AUTO_FREE char *done = counted.done;
        if (!has_run || !*done)
            return has_run;
        all_done += strtoull(done, NULL, 10);
        while (progress.done < all_done && progress.done < progress.total)
            progress_step(&progress);
    }
    return true;
}

/* The columns of parts_of_task. */
enum {
    NUMBER,
    PART,
    PAGES,
    TABLES,
    STOPS_LOADS
};

static bool change_pages(PGconn *db, const PGresult *parts, int row, const char *given,
                         uint64_t first_page, bool *has_changed, struct error *error)
{
    const char *number = PQgetvalue(parts, row, NUMBER);
    const char *part = PQgetvalue(parts, row, PART);
    AUTO_FREE char *first = format("%" PRIu64, first_page);
    AUTO_FREE char *end = format("%" PRIu64, first_page + PAGES_AT_ONCE);
    AUTO(db_result_release)
    PGresult *lists =
        db_query(db, sql_rows_to_change, DB_PARAMETERS(number, given, part, first, end), error);
    for (int list = 0; lists && list < PQntuples(lists); list++) {
        struct step step = {
            .sql = sql_change_rows,
            .parameters = DB_PARAMETERS(number, given, part, PQgetvalue(lists, list, 0)),
            .tables = PQgetvalue(parts, row, TABLES),
            .stops_loads = *PQgetvalue(parts, row, STOPS_LOADS) == 't',
        };
        if (!step_run(db, &step, error))
            return false;
        *has_changed = true;
        if (step.stops_loads)
            usleep(POLL_MICROSECONDS); /* for the loads that have queued */
    }
    return lists != NULL;
}

static bool run_round(PGconn *db, const char *task, const char *given, bool *has_changed,
                      struct error *error)
{
    AUTO(db_result_release)
    PGresult *parts = db_query(db, sql_parts_of_task, DB_PARAMETERS(task), error);
    for (int row = 0; parts && row < PQntuples(parts); row++) {
        uint64_t pages = strtoull(PQgetvalue(parts, row, PAGES), NULL, 10);
        for (uint64_t page = 0; page < pages; page += PAGES_AT_ONCE)
            if (!change_pages(db, parts, row, given, page, has_changed, error))
                return false;
    }
    return parts != NULL;
}

/* A row that a load updates meanwhile moves, and is missed. So the work is checked by a further
 * round. */
bool steps_run_task(PGconn *db, const char *task, const char *given, struct error *error)
{
    enum {
        ROUNDS_MAX = 4
    };
    bool has_changed = true;
    for (unsigned round = 0; has_changed && round < ROUNDS_MAX; round++) {
        has_changed = false;
        if (!run_round(db, task, given, &has_changed, error))
            return false;
    }
    return true;
}
