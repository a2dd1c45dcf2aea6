/* The tables that the page draws, whether it is written to a file or served. */
#pragma once

#include "schema/libcensus/report/report_query.h"

struct page_table {
    const char *name;
    const char *query;
    int rows_max;
    bool is_in_overview;  /* and so in the file */
    bool is_for_centre;   /* it is asked for without a filter. These come first */
    const char *switches; /* filters that are on for it alone; or NULL */
};

/* It ends with an entry of NULLs. */
extern const struct page_table page_tables[];

/* NULL if there is none. */
const struct page_table *page_table_named(const char *name);

/* The result has one row over `rows_max` if any is left out. */
PGresult *page_table_query(const struct report_query *query, const struct page_table *table,
                           struct error *error);
