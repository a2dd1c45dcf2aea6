/* Adds up the recorders' reports to tables. */
#pragma once

#include <jansson.h>
#include <libpq-fe.h>
#include <stdbool.h>

#define FIGURE_LEVELS "function", "site", "caller", "rank", "data"

enum figure_level {
    FIGURES_BY_FUNCTION,
    FIGURES_BY_SITE,
    FIGURES_BY_CALLER,
    FIGURES_BY_RANK,
    FIGURES_BY_DATA,
};

/* Of all reports, as one array. */
json_t *figures_processes(const json_t *reports);

/* Those of a process that count as the run's: of a rank, and of any that has made a chosen call. */
double figures_run_seconds(const json_t *process);

/* The most time comes first. For people, it has fewer digits and no empty columns. */
PGresult *figures_tabulate(const json_t *plan, const json_t *processes, enum figure_level level,
                           bool is_for_people);
