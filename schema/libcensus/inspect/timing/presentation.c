#include "schema/libcensus/inspect/timing/presentation.h"

#include <math.h>
#include <string.h>

#include "linkstamp/base/options.h"
#include "schema/libcensus/db/db.h"
#include "schema/libcensus/inspect/timing/remarks.h"
#include "schema/libcensus/inspect/timing/run_directory.h"
#include "schema/libcensus/util/table.h"

enum {
    OVERVIEW_ROWS = 20
};

bool presentation_choose(const char *format_name, const char *by, struct presentation *presentation,
                         struct error *error)
{
    size_t level = FIGURES_BY_FUNCTION;
    renderer *render = render_choose(format_name, error);
    if (!render || (by && !cli_choose("--by", by, CHOICES(FIGURE_LEVELS), &level, error)))
        return false;
    *presentation =
        (struct presentation){render, strcmp(format_name, "table") == 0, by != NULL, level};
    return true;
}

/* What MPI calls back, or the C library for it, is inside its calls; and they never nest. */
static double seconds_in_mpi(const json_t *process)
{
    double seconds = 0;
    size_t i;
    const json_t *row;
    json_array_foreach (json_object_get(process, "rows"), i, row)
        if (json_number_in(row, "kind") == NAME_MPI)
            seconds += json_real_in(row, "seconds");
    return seconds;
}

static void print_mpi_share(FILE *stream, const json_t *processes)
{
    double in_mpi = 0;
    double whole = 0;
    double least = INFINITY;
    double most = 0;
    size_t ranks = 0;
    for (size_t i = 0; i < json_array_size(processes); i++) {
        const json_t *process = json_array_get(processes, i);
        double own = seconds_in_mpi(process);
        double seconds = figures_run_seconds(process);
        if (seconds <= 0 || (own <= 0 && !json_number_in(process, "world_size")))
            continue;
        in_mpi += own;
        whole += seconds;
        least = fmin(least, own / seconds);
        most = fmax(most, own / seconds);
        ranks++;
    }
    if (in_mpi <= 0)
        return;
    fprintf(stream, "\nThese calls of MPI took %.1f%% of the run: %.3f of %.3f s",
            100 * in_mpi / whole, in_mpi, whole);
    if (ranks > 1)
        fprintf(stream, " on %zu ranks, and %.1f%% to %.1f%% by rank", ranks, 100 * least,
                100 * most);
    fputs(".\n", stream);
}

/* Returns whether it had any row. */
static bool print_short_table(FILE *stream, const struct presentation *presentation,
                              const json_t *plan, const json_t *processes, enum figure_level level)
{
    static const char *const levels[] = {FIGURE_LEVELS};
    AUTO(db_result_release) PGresult *table = figures_tabulate(plan, processes, level, true);
    int rows = PQntuples(table);
    if (!rows || (level == FIGURES_BY_CALLER && PQfnumber(table, "caller") < 0) ||
        (level == FIGURES_BY_SITE && PQfnumber(table, "called_in") < 0))
        return false;
    if (level == FIGURES_BY_DATA)
        fprintf(stream, "\n%s by data:\n", json_text_in(json_object_get(plan, "data"), "name"));
    else
        fprintf(stream, "\nTime by %s%s:\n", level == FIGURES_BY_SITE ? "call " : "",
                levels[level]);
    AUTO(db_result_release)
    PGresult *first =
        table_select(table, (struct selection){NULL, rows < OVERVIEW_ROWS ? rows : OVERVIEW_ROWS},
                     (struct selection){NULL, PQnfields(table)});
    presentation->render(stream, first);
    if (rows > OVERVIEW_ROWS)
        fprintf(stream, "and %d more, which --by %s shows\n", rows - OVERVIEW_ROWS, levels[level]);
    return true;
}

static void explain_no_rows(FILE *stream, const json_t *processes, bool has_ended)
{
    if (!json_array_size(processes))
        return;
    if (has_ended)
        print_warning("no call or region matched. Not seen are calls into static code, inside one "
                      "library, and through pointers");
    else
        fputs("No call or region has been recorded so far.\n", stream);
}

static void print_overview(FILE *stream, const struct presentation *presentation,
                           const json_t *plan, const json_t *processes, bool has_ended)
{
    bool has_rows = false;
    for (enum figure_level level = FIGURES_BY_FUNCTION; level <= FIGURES_BY_DATA; level++)
        if (level != FIGURES_BY_RANK)
            has_rows |= print_short_table(stream, presentation, plan, processes, level);
    print_mpi_share(stream, processes);
    if (!has_rows)
        explain_no_rows(stream, processes, has_ended);
}

void presentation_print(FILE *stream, const struct presentation *presentation, const json_t *plan,
                        const json_t *reports, bool has_ended)
{
    json_auto_t *processes = figures_processes(reports);
    enum figure_level level = presentation->level;
    if (!presentation->has_level && json_object_get(plan, "data"))
        level = FIGURES_BY_DATA;
    if (presentation->is_for_people && !presentation->has_level) {
        print_overview(stream, presentation, plan, processes, has_ended);
    } else {
        AUTO(db_result_release)
        PGresult *table = figures_tabulate(plan, processes, level, presentation->is_for_people);
        if (presentation->is_for_people && !PQntuples(table) && level != FIGURES_BY_DATA)
            explain_no_rows(stream, processes, has_ended);
        else
            presentation->render(stream, table);
    }
    fflush(stream);
    if (!json_array_size(processes))
        print_warning("no process could be measured. A static or 32-bit one cannot be, nor one "
                      "with a sanitizer, a cleared environment or a tight ulimit -v");
    if (presentation->is_for_people)
        remarks_print_pointers(processes);
    remarks_print(reports, processes, has_ended);
}
