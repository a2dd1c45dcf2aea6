/* The action sample of `libcensus db`. */
#include "schema/libcensus/cli/cli.h"
#include "schema/libcensus/db/migrate.h"
#include "schema/libcensus/db/sums.h"
#include "schema/libcensus/util/dates.h"
#include "schema/libcensus/util/progress.h"
#include "schema/sql/sql.h"

enum {
    DAYS = 365,
    RUNS_PER_LOAD = 20000,
    RUNS_MAX = 100000000,
};

static bool fill(PGconn *db, const char *const *options, uint64_t runs, struct error *error)
{
    AUTO_FREE char *is_used = db_value(db, sql_holds_data, NULL, error);
    if (is_used && *is_used == 't')
        return FAIL(
            error,
            "database %s holds data already; create a scratch one, and name it in " DB_VARIABLE,
            PQdb(db));
    if (!is_used || !db_execute(db, sql_begin_write, NULL, error) ||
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
    progress_clear(&progress);
    return db_add_up(db, error) && db_execute(db, sql_tidy_sample, NULL, error);
}

bool db_sample(const struct settings *settings, char **words, struct error *error)
{
    const char *runs = "50000";
    const char *seed = "1";
    const char *until = "today";
    const struct cli_option options[] = {OPTION_VALUE("--runs", &runs),
                                         OPTION_VALUE("--seed", &seed),
                                         OPTION_VALUE("--until", &until),
                                         {0}};
    uint64_t number;
    uint64_t run_count;
    if (!cli_parse(&(struct cli_syntax){"db", options, NULL, 0}, words, error) ||
        !cli_count("--runs", runs, RUNS_MAX, &run_count, error) ||
        !cli_count("--seed", seed, INT32_MAX, &number, error))
        return false;
    AUTO_FREE char *last_day = date_parse("--until", until, true, error);
    AUTO(db_release) PGconn *db = last_day ? settings_connect(settings, error) : NULL;
    AUTO_FREE char *is_new = db ? db_value(db, sql_lacks_schema, NULL, error) : NULL;
    if (!is_new || (*is_new == 't' && !db_migrate(db, &(struct migration){0}, error)) ||
        !fill(db, DB_PARAMETERS(runs, seed, last_day), run_count, error))
        return false;
    printf("Database %s now holds %s runs of a made-up centre, in the year up to %s. Try:\n"
           "  libcensus report packages --exclude-system --top 20\n"
           "  libcensus report --html census.html\n",
           PQdb(db), runs, last_day);
    return true;
}
