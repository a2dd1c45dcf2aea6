#include "schema/libcensus/inspect/timing/figures.h"

#include <inttypes.h>
#include <math.h>

#include "linkstamp/base/digest.h"
#include "schema/libcensus/inspect/timing/data_figures.h"
#include "schema/libcensus/inspect/timing/run_directory.h"
#include "schema/libcensus/util/map.h"
#include "schema/libcensus/util/table.h"

enum {
    PLACES_FOR_PEOPLE = 6,
    PLACES_FOR_PROGRAMS = 9,
    PLACES_OF_PERCENT = 2,
};

/* What tells a row from others. Its spans point into the reports. */
struct subject {
    struct span function;
    struct span library;
    struct span caller;
    struct span place;
    struct span file;
    uint64_t line;
    int64_t rank;
};

struct row {
    struct subject subject;
    json_int_t kind;
    bool cannot_be_timed;
    uint64_t calls;
    uint64_t timed;
    uint64_t readings;
    uint64_t unended;
    bool may_be_open;
    bool has_pointer;
    double seconds;
    double own;
    double least;
    double most;
    uint64_t counters[TIMING_COUNTERS_MAX];
    struct map by_rank; /* of seconds */
};

struct rank {
    int64_t number;
    double seconds;
};

struct figures {
    enum figure_level level;
    bool is_for_people;
    const json_t *counters;
    struct map rows;
    struct map ranks;
    double seconds;
};

json_t *figures_processes(const json_t *reports)
{
    json_t *processes = must(json_array());
    for (size_t i = 0; i < json_array_size(reports); i++)
        json_array_extend(processes, json_object_get(json_array_get(reports, i), "processes"));
    return processes;
}

double figures_run_seconds(const json_t *process)
{
    bool counts =
        json_number_in(process, "world_size") || json_array_size(json_object_get(process, "rows"));
    return counts && !json_true_in(process, "is_before_reset") ? json_real_in(process, "seconds")
                                                               : 0;
}

static struct row *row_for(struct figures *figures, const json_t *given, int64_t rank)
{
    struct subject subject = {json_member(given, "function"), json_member(given, "library"),
                              .rank = figures->level == FIGURES_BY_RANK ? rank : -1};
    if (figures->level == FIGURES_BY_CALLER)
        subject.caller = json_member(given, "caller");
    if (figures->level == FIGURES_BY_SITE) {
        subject.place = json_member(given, "place");
        subject.file = json_member(given, "file");
        subject.line = (uint64_t)json_number_in(given, "line");
    }
    struct digest key = DIGEST(subject.function, subject.library, subject.caller, subject.place,
                               subject.file, BYTES_OF(subject.line), BYTES_OF(subject.rank));
    bool is_new;
    struct row *row = map_get(&figures->rows, BYTES_OF(key), sizeof *row, &is_new);
    if (is_new)
        *row = (struct row){subject, json_number_in(given, "kind"),
                            json_true_in(given, "cannot_be_timed"), .least = INFINITY};
    return row;
}

static void add_row(struct figures *figures, const json_t *given, int64_t rank, bool is_running)
{
    struct row *row = row_for(figures, given, rank);
    row->may_be_open |= is_running && json_number_in(given, "mode") >= MODE_TIMED;
    row->has_pointer |= json_true_in(given, "has_pointer");
    row->unended += (uint64_t)json_number_in(given, "unended");
    row->calls += (uint64_t)json_number_in(given, "calls");
    if (!json_number_in(given, "timed"))
        return;
    row->timed += (uint64_t)json_number_in(given, "timed");
    row->readings += (uint64_t)json_number_in(given, "readings");
    row->seconds += json_real_in(given, "seconds");
    row->own += json_real_in(given, "own");
    row->least = fmin(row->least, json_real_in(given, "least"));
    row->most = fmax(row->most, json_real_in(given, "most"));
    for (size_t i = 0; i < json_array_size(figures->counters); i++)
        row->counters[i] +=
            (uint64_t)json_integer_value(json_array_get(json_object_get(given, "counters"), i));
    bool is_new;
    double *of_rank = map_get(&row->by_rank, BYTES_OF(rank), sizeof *of_rank, &is_new);
    *of_rank += json_real_in(given, "seconds");
}

static void add_process(struct figures *figures, const json_t *process)
{
    int64_t number = json_number_in(process, "rank");
    double seconds = figures_run_seconds(process);
    figures->seconds += seconds;
    if (number >= 0) {
        bool is_new;
        struct rank *rank = map_get(&figures->ranks, BYTES_OF(number), sizeof *rank, &is_new);
        *rank = (struct rank){number, rank->seconds + seconds};
    }
    const json_t *rows = json_object_get(process, "rows");
    bool is_running = span_equals(json_member(process, "ending"), SPAN("running"));
    for (size_t i = 0; i < json_array_size(rows); i++)
        add_row(figures, json_array_get(rows, i), number, is_running);
}

static int compare_rows(const void *left, const void *right)
{
    const struct row *a = *(void *const *)left;
    const struct row *b = *(void *const *)right;
    if (a->subject.rank != b->subject.rank)
        return a->subject.rank < b->subject.rank ? -1 : 1;
    if (a->seconds != b->seconds)
        return a->seconds > b->seconds ? -1 : 1;
    if (a->calls != b->calls)
        return a->calls > b->calls ? -1 : 1;
    return span_compare(a->subject.function, b->subject.function);
}

static void put_seconds(struct table_row *cells, const struct figures *figures, double seconds)
{
    table_decimal(cells, seconds, figures->is_for_people ? PLACES_FOR_PEOPLE : PLACES_FOR_PROGRAMS);
}

static void put_rank(struct table_row *cells, int64_t rank)
{
    table_decimal(cells, rank < 0 ? NAN : (double)rank, 0);
}

/* A rank that made no such call has spent no time there. */
static void put_spread(struct table_row *cells, const struct figures *figures,
                       const struct row *row)
{
    bool is_known = row->timed && figures->ranks.count > 1 && figures->level != FIGURES_BY_RANK;
    double least = NAN;
    struct rank slowest = {-1, NAN};
    for (size_t i = 0; is_known && i < figures->ranks.count; i++) {
        int64_t number = ((const struct rank *)figures->ranks.values[i])->number;
        const double *found = map_find(&row->by_rank, BYTES_OF(number));
        least = fmin(least, found ? *found : 0);
        if (found && (slowest.number < 0 || *found > slowest.seconds))
            slowest = (struct rank){number, *found};
    }
    put_seconds(cells, figures, slowest.number < 0 ? NAN : least);
    put_seconds(cells, figures, slowest.seconds);
    put_rank(cells, slowest.number);
}

static char *note_on_times(const struct figures *figures, const struct row *row)
{
    if (row->kind == NAME_POINT)
        return format("a point");
    if (row->cannot_be_timed)
        return format("only counted: it cannot be timed safely");
    if (row->unended)
        return format("%" PRIu64 " never ended, so timed up to the exit", row->unended);
    if (row->may_be_open && row->timed < row->calls)
        return format("%" PRIu64 " still open, or only counted", row->calls - row->timed);
    if (!row->timed)
        return format("only counted");
    if (row->timed < row->calls)
        return format("%" PRIu64 " only counted", row->calls - row->timed);
    if (json_array_size(figures->counters) && row->readings < row->timed)
        return format("%" PRIu64 " without counters", row->timed - row->readings);
    return NULL;
}

static char *note_on(const struct figures *figures, const struct row *row)
{
    AUTO_FREE char *on_times = note_on_times(figures, row);
    if (!row->has_pointer)
        return TAKE(on_times);
    return format("%s%swithout any calls through pointers", on_times ? on_times : "",
                  on_times ? "; " : "");
}

/* The parameters of a C++ function would make the table too wide to read. */
static struct span without_parameters(struct span function)
{
    size_t depth = 0;
    bool has_them =
        span_ends_with(function, SPAN(")")) || span_ends_with(function, SPAN(") const"));
    for (size_t place = function.size; has_them && place-- > 1;) {
        depth += function.data[place] == ')';
        if (function.data[place] == '(' && --depth == 0)
            return span_head(function, place);
    }
    return function;
}

static void put_row(PGresult *table, const struct figures *figures, const struct row *row)
{
    const struct subject *subject = &row->subject;
    const struct rank *rank = map_find(&figures->ranks, BYTES_OF(subject->rank));
    double seconds = row->timed ? row->seconds : NAN;
    double whole = rank ? rank->seconds : figures->seconds;
    struct table_row cells = table_add_row(table);
    put_rank(&cells, subject->rank);
    put_seconds(&cells, figures, seconds);
    table_decimal(&cells, whole > 0 ? 100 * seconds / whole : NAN, PLACES_OF_PERCENT);
    table_count(&cells, row->calls);
    put_seconds(&cells, figures, row->timed ? row->own : NAN);
    put_seconds(&cells, figures, row->timed ? row->least : NAN);
    put_seconds(&cells, figures, row->timed ? row->most : NAN);
    put_spread(&cells, figures, row);
    for (size_t i = 0; i < json_array_size(figures->counters); i++)
        table_decimal(&cells, row->readings ? (double)row->counters[i] : NAN, 0);
    table_utf8(&cells, subject->caller);
    table_utf8(&cells, subject->function);
    table_utf8(&cells, subject->file);
    table_count_unless_zero(&cells, subject->line);
    table_utf8(&cells,
               figures->is_for_people ? without_parameters(subject->place) : subject->place);
    table_utf8(&cells, figures->is_for_people ? span_basename(subject->library) : subject->library);
    AUTO_FREE char *note = note_on(figures, row);
    table_utf8(&cells, span_of(note));
}

static PGresult *new_table(const json_t *counters)
{
    static const struct table_column figures[] = {
        {"rank", TYPE_BIGINT},    {"seconds", TYPE_DOUBLE},    {"percent", TYPE_DOUBLE},
        {"calls", TYPE_BIGINT},   {"own", TYPE_DOUBLE},        {"least", TYPE_DOUBLE},
        {"most", TYPE_DOUBLE},    {"rank_least", TYPE_DOUBLE}, {"rank_most", TYPE_DOUBLE},
        {"slowest", TYPE_BIGINT},
    };
    static const struct table_column names[] = {
        {"caller", TYPE_TEXT}, {"function", TYPE_TEXT},  {"file", TYPE_TEXT},
        {"line", TYPE_BIGINT}, {"called_in", TYPE_TEXT}, {"library", TYPE_TEXT},
        {"note", TYPE_TEXT},
    };
    struct table_column columns[COUNT_OF(figures) + TIMING_COUNTERS_MAX + COUNT_OF(names)];
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        columns[count++] = figures[i];
    for (size_t i = 0; i < json_array_size(counters); i++)
        columns[count++] =
            (struct table_column){json_text_in(json_array_get(counters, i), "name"), TYPE_BIGINT};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        columns[count++] = names[i];
    return table_new(columns, count);
}

static PGresult *tabulate_calls(struct figures *figures, const json_t *processes)
{
    for (size_t i = 0; i < json_array_size(processes); i++)
        add_process(figures, json_array_get(processes, i));
    if (figures->rows.count)
        qsort(figures->rows.values, figures->rows.count, sizeof *figures->rows.values,
              compare_rows);
    PGresult *table = new_table(figures->counters);
    for (size_t i = 0; i < figures->rows.count; i++) {
        struct row *row = figures->rows.values[i];
        put_row(table, figures, row);
        map_release(&row->by_rank);
    }
    map_release(&figures->rows);
    map_release(&figures->ranks);
    return table;
}

PGresult *figures_tabulate(const json_t *plan, const json_t *processes, enum figure_level level,
                           bool is_for_people)
{
    struct figures figures = {level, is_for_people, .counters = json_object_get(plan, "counters")};
    PGresult *table = level == FIGURES_BY_DATA
                          ? data_figures_tabulate(plan, processes, is_for_people)
                          : tabulate_calls(&figures, processes);
    return is_for_people && PQntuples(table) ? table_without_empty_columns(table) : table;
}
