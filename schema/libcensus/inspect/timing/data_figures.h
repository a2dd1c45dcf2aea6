/* The table of --by-data. */
#pragma once

#include <jansson.h>
#include <libpq-fe.h>
#include <stdbool.h>

PGresult *data_figures_tabulate(const json_t *plan, const json_t *processes, bool is_for_people);
