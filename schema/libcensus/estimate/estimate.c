#include "schema/libcensus/estimate/estimate.h"

#include <math.h>
#include <string.h>

#include "audit/base/pattern.h"
#include "audit/base/sys.h"
#include "schema/libcensus/db/db.h"
#include "schema/libcensus/rows/users.h"
#include "schema/libcensus/util/table.h"
#include "schema/sql/sql.h"

#define NANOSECONDS_PER_MILLISECOND 1e6

enum start_column {
    EXECUTABLE,
    SCRIPT,
    UID,
    ACCOUNT,
    QUEUE,
    JOB,
    HOST,
    ROWS,
    PROCESSES,
    SECONDS,
    TIMED
};

enum use_column {
    LIBRARY = 1, /* empty for a point */
    NAME,
    PER_PROCESS,
    IN_ALL,
    COUNTS_ALL
};

/* Sums over the period. */
struct program {
    const char *executable;
    int *uses; /* rows of those */
    size_t use_count;
    enum policy_level level; /* the highest */
    double processes;
    double seconds;
    double timed;
    double counting; /* the nanoseconds of those seconds that went to counting */
    bool has_all_rates;
    double calls;
    double added; /* nanoseconds */
    double rows;
    bool lacks_rates;
};

/* For one process. */
struct addition {
    double nanoseconds;
    double calls;
    double rows;
    size_t rated; /* functions whose calls are known */
    bool has_points;
};

static double number_at(const PGresult *result, int row, int column)
{
    return strtod(PQgetvalue(result, row, column), NULL);
}

static struct span text_at(const PGresult *result, int row, int column)
{
    return span_of(PQgetvalue(result, row, column));
}

static struct program *program_at(struct map *programs, const PGresult *result, int row)
{
    bool is_new;
    struct span executable = text_at(result, row, EXECUTABLE);
    struct program *program = map_get(programs, executable, sizeof *program, &is_new);
    program->executable = executable.data;
    return program;
}

static void add_use(struct addition *sum, const struct policy *policy, const struct costs *costs,
                    const PGresult *uses, int row)
{
    struct span library = text_at(uses, row, LIBRARY);
    struct span name = text_at(uses, row, NAME);
    double times = number_at(uses, row, PER_PROCESS);
    if (!library.size) {
        bool is_summarized = pattern_list_matches(policy->summarized_points, name);
        if (!is_summarized && !pattern_list_matches(policy->counted_points, name))
            return;
        sum->nanoseconds +=
            times * (is_summarized ? costs->summarized_point : costs->counted_point);
        sum->has_points = true;
    } else if (policy_names_library(policy, library) && policy_names_function(policy, name)) {
        times = policy->level == LEVEL_CALLS ? times : 0;
        sum->nanoseconds += costs->binding + times * costs->call;
        sum->calls += times;
        sum->rated += policy->level < LEVEL_CALLS || !PQgetisnull(uses, row, PER_PROCESS);
    } else {
        return;
    }
    sum->rows++;
}

/* 0 if any has a wildcard, since then no list of rates is known to be whole. */
static size_t count_plain_names(struct span patterns)
{
    size_t count = 0;
    for (struct span name; pattern_next(&patterns, &name); count++)
        if (span_index_any(name, '*', '?', '*', '?') < name.size)
            return 0;
    return count;
}

static void add_starts(struct program *program, const struct policy *policy,
                       const struct costs *costs, const PGresult *starts, int row,
                       const PGresult *uses)
{
    bool is_detailed = policy_wants_detail(policy);
    enum policy_level like =
        is_detailed && policy->level < LEVEL_BINDINGS ? LEVEL_BINDINGS : policy->level;
    struct addition each = {
        .nanoseconds = costs->start[like],
        .rows = (policy->level > LEVEL_OFF) + (policy->level >= LEVEL_EXIT) + is_detailed,
    };
    for (size_t i = 0; is_detailed && i < program->use_count; i++)
        add_use(&each, policy, costs, uses, program->uses[i]);
    double processes = number_at(starts, row, PROCESSES);
    program->level = policy->level > program->level ? policy->level : program->level;
    program->processes += processes;
    program->seconds += number_at(starts, row, SECONDS);
    program->timed += number_at(starts, row, TIMED);
    program->calls += processes * each.calls;
    program->added += processes * each.nanoseconds;
    program->rows += number_at(starts, row, ROWS) * each.rows;
    size_t named = count_plain_names(policy->functions);
    bool has_rates = policy->level < LEVEL_BINDINGS
                         ? each.has_points
                         : program->has_all_rates || (named && each.rated >= named);
    program->lacks_rates |= is_detailed && !has_rates;
}

static struct policy policy_at(struct map *users, struct span config, const PGresult *starts,
                               int row)
{
    struct event event = {
        .kind = RECORD_START,
        .executable.path = text_at(starts, row, EXECUTABLE),
        .script = text_at(starts, row, SCRIPT),
        .host = text_at(starts, row, HOST),
        .job = {.id = text_at(starts, row, JOB),
                .account = text_at(starts, row, ACCOUNT),
                .queue = text_at(starts, row, QUEUE)},
    };
    return users_policy(users, config, (uid_t)number_at(starts, row, UID), &event);
}

static bool has_rule_on_host(struct span config)
{
    struct config_cursor cursor = {.rest = config};
    for (struct config_entry entry; config_next(&cursor, &entry);)
        if (entry.key == CONFIG_HOST)
            return true;
    return false;
}

/* A process's, less what counting added while it was recorded; NAN where that is unknown. */
static double seconds_of(const struct program *program)
{
    const double share_max = 0.9;
    double counting = program->counting / NANOSECONDS_PER_SECOND;
    counting = counting < share_max * program->seconds ? counting : share_max * program->seconds;
    return program->timed > 0 && program->seconds > 0
               ? (program->seconds - counting) / program->timed
               : NAN;
}

static double percent_of(const struct program *program)
{
    return 100 * program->added / program->processes / NANOSECONDS_PER_SECOND / seconds_of(program);
}

static int compare_programs(const void *left, const void *right)
{
    const struct program *a = *(void *const *)left;
    const struct program *b = *(void *const *)right;
    double first = isnan(percent_of(a)) ? -1 : percent_of(a);
    double second = isnan(percent_of(b)) ? -1 : percent_of(b);
    if (first != second)
        return first > second ? -1 : 1;
    return strcmp(a->executable, b->executable);
}

static void add_row(PGresult *table, const struct program *program, double days)
{
    struct config_entry level = {.key = CONFIG_LEVEL, .choice = program->level};
    struct table_row row = table_add_row(table);
    table_text_as_it_is(&row, program->executable);
    table_text(&row, config_choice_name(&level));
    table_real(&row, program->processes / days);
    table_real(&row, seconds_of(program));
    table_real(&row, program->calls / program->processes);
    table_real(&row, program->added / program->processes / NANOSECONDS_PER_MILLISECOND);
    table_real(&row, percent_of(program));
    table_real(&row, program->rows / days);
    table_text(&row, program->lacks_rates ? SPAN("at least: rates are missing") : NO_SPAN);
}

static PGresult *tabulate(struct map *programs, double days)
{
    static const struct table_column columns[] = {
        {"executable", TYPE_TEXT}, {"level", TYPE_TEXT},          {"starts_per_day", TYPE_DOUBLE},
        {"seconds", TYPE_DOUBLE},  {"calls", TYPE_DOUBLE},        {"added_ms", TYPE_DOUBLE},
        {"percent", TYPE_DOUBLE},  {"rows_per_day", TYPE_DOUBLE}, {"note", TYPE_TEXT},
    };
    PGresult *table = table_new(columns, COUNT_OF(columns));
    if (programs->count)
        qsort(programs->values, programs->count, sizeof *programs->values, compare_programs);
    for (size_t i = 0; i < programs->count; i++) {
        struct program *program = programs->values[i];
        add_row(table, program, days);
        free(program->uses);
    }
    return table;
}

PGresult *estimate_policy(PGconn *db, struct span config, const char *since,
                          const struct costs *costs, struct error *error)
{
    const char *by_host = has_rule_on_host(config) ? "true" : "false";
    if (!db_execute(db, sql_begin_report, NULL, error))
        return NULL;
    AUTO_FREE char *days = db_value(db, sql_estimate_days, DB_PARAMETERS(since), error);
    if (!days)
        return NULL;
    AUTO(db_result_release)
    PGresult *starts = db_query(db, sql_estimate_starts, DB_PARAMETERS(since, by_host), error);
    if (!starts)
        return NULL;
    AUTO(db_result_release)
    PGresult *uses = db_query(db, sql_estimate_uses, DB_PARAMETERS(since), error);
    if (!uses)
        return NULL;

    AUTO(map_release) struct map programs = {0};
    for (int row = 0; row < PQntuples(uses); row++) {
        struct program *program = program_at(&programs, uses, row);
        *APPEND(program->uses, program->use_count) = row;
        program->has_all_rates |= *PQgetvalue(uses, row, COUNTS_ALL) == 't';
        program->counting +=
            number_at(uses, row, IN_ALL) *
            (text_at(uses, row, LIBRARY).size ? costs->call : costs->counted_point);
    }
    AUTO(users_release) struct map users = {0};
    for (int row = 0; row < PQntuples(starts); row++) {
        struct policy policy = policy_at(&users, config, starts, row);
        add_starts(program_at(&programs, starts, row), &policy, costs, starts, row, uses);
    }
    return tabulate(&programs, strtod(days, NULL));
}
