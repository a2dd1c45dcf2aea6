/* The action sample of `libcensus db`. */
#include <inttypes.h>
#include <string.h>

#include "audit/base/sys.h"
#include "schema/libcensus/cli/cli.h"
#include "schema/libcensus/db/migrate.h"
#include "schema/libcensus/db/sums.h"
#include "schema/libcensus/import/varied_centre.h"
#include "schema/libcensus/import/varied_sample.h"
#include "schema/libcensus/util/dates.h"
#include "schema/libcensus/util/progress.h"
#include "schema/sql/sql.h"

enum {
    DAYS = 365,
    RUNS_PER_LOAD = 20000,
    RUNS_MAX = 100000000,
    USERS_MAX = 100000,
};

static bool make_room(PGconn *db, struct error *error)
{
    AUTO_FREE char *is_new = db_value(db, sql_lacks_schema, NULL, error);
    if (!is_new || (*is_new == 't' && !db_migrate(db, &(struct migration){0}, error)))
        return false;
    AUTO_FREE char *is_used = db_value(db, sql_holds_data, NULL, error);
    if (is_used && *is_used == 't')
        return FAIL(
            error,
            "database %s holds data already; create a scratch one, and name it in " DB_VARIABLE,
            PQdb(db));
    return is_used != NULL;
}

static bool fill(PGconn *db, const char *const *options, uint64_t runs, struct error *error)
{
    if (!db_execute(db, sql_begin_write, NULL, error) ||
        !db_execute(db, sql_choose_sample, options, error) ||
        !db_execute(db, sql_sample_software, NULL, error) ||
        !db_execute(db, sql_sample_programs, NULL, error) ||
        !db_execute(db, sql_commit, NULL, error))
        return false;
    AUTO(progress_clear) struct progress progress = {.unit = "days", .total = DAYS};
    for (uint64_t staged = 0; progress.done < DAYS; progress_step(&progress)) {
        AUTO_FREE char *day = format("%d", (int)progress.done);
        if ((!staged && !db_execute(db, sql_begin_write, NULL, error)) ||
            !db_execute(db, sql_sample_day, DB_PARAMETERS(day), error))
            return false;
        staged += runs / DAYS + 1;
        if (staged < RUNS_PER_LOAD && progress.done + 1 < DAYS)
            continue;
        if (!db_execute(db, sql_take_staged, NULL, error) ||
            !db_execute(db, sql_commit, NULL, error))
            return false;
        staged = 0;
    }
    return true;
}

static bool fill_varied(PGconn *db, const char *last_day, uint64_t seed, uint64_t users,
                        struct error *error)
{
    AUTO_FREE char *end = db_value(db, sql_end_of_sample, DB_PARAMETERS(last_day), error);
    if (!end || !db_execute(db, sql_mark_varied_sample, NULL, error))
        return false;
    return varied_sample_load(db, seed, strtoull(end, NULL, 10) * NANOSECONDS_PER_SECOND,
                              (unsigned)users, error);
}

bool db_sample(const struct settings *settings, char **words, struct error *error)
{
    const char *runs = NULL;
    const char *users = NULL;
    const char *seed = "1";
    const char *until = "today";
    const struct cli_option options[] = {OPTION_VALUE("--runs", &runs),
                                         OPTION_VALUE("--users", &users),
                                         OPTION_VALUE("--seed", &seed),
                                         OPTION_VALUE("--until", &until),
                                         {0}};
    if (!cli_parse(&(struct cli_syntax){"db", options, NULL, 0}, words, error))
        return false;
    if (runs && users)
        return FAIL_USAGE(error, "--runs and --users make different centres; give one of them");
    runs = runs ? runs : "50000";
    uint64_t seed_number;
    uint64_t run_count;
    uint64_t user_count = 0;
    if (!cli_count("--runs", runs, RUNS_MAX, &run_count, error) ||
        !cli_count("--seed", seed, INT32_MAX, &seed_number, error) ||
        (users && !cli_count("--users", users, USERS_MAX, &user_count, error)))
        return false;
    AUTO_FREE char *typed_day = date_parse("--until", until, true, error);
    AUTO_FREE char *today = typed_day ? date_parse("--until", "today", true, error) : NULL;
    AUTO(db_release) PGconn *db = today ? settings_connect(settings, error) : NULL;
    if (!db || !make_room(db, error))
        return false;
    const char *last_day = strcmp(typed_day, today) < 0 ? typed_day : today;
    bool is_filled = users ? fill_varied(db, last_day, seed_number, user_count, error)
                           : fill(db, DB_PARAMETERS(runs, seed, last_day), run_count, error);
    if (!is_filled || !db_add_up(db, error) || !db_execute(db, sql_tidy_sample, NULL, error))
        return false;
    printf("Database %s now holds %" PRIu64
           " runs of a made-up centre, in the year up to %s. Try:\n"
           "  libcensus report packages --exclude-system --top 20\n"
           "  libcensus report --html census.html\n",
           PQdb(db), users ? user_count * VARIED_RUNS_PER_USER : run_count, last_day);
    return true;
}
