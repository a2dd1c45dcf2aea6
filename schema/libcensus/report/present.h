/* Prints a report in the form that suits where it goes. */
#pragma once

#include "schema/libcensus/report/report_query.h"
#include "schema/sql/sql.h"

/* As they were typed; NULL where they were not. */
struct form {
    const char *format;
    const char *top;
    const char *columns;
    bool is_wide;
};

/* Checks the form, and gives the most rows that the query should return. It is the caller's to
 * free. */
char *present_begin(const struct sql_report *report, const struct form *form, struct error *error);

/* `asked` has the filters. */
bool present(const struct report_query *query, const struct sql_report *report,
             const struct form *form, json_t *asked, const PGresult *result, struct error *error);

/* Says that nothing is recorded in the period, if that is so. */
bool present_lack_of_data(const struct report_query *query, bool *lacks_data, struct error *error);
