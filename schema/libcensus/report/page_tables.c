#include "schema/libcensus/report/page_tables.h"

#include <string.h>

#include "audit/base/pattern.h"
#include "schema/sql/sql.h"

#define SOFTWARE "exclude_basics exclude_runtimes"

enum {
    ROWS_MAX = 5000,
    LIST_ROWS_MAX = 500000, /* of what is searched, or shown a part at a time */
};

const struct page_table page_tables[] = {
    {"clusters", sql_page_clusters, ROWS_MAX, true, true, NULL},
    {"applications", sql_page_applications, ROWS_MAX, true, true, NULL},
    {"totals", sql_page_totals, 1, true, true, NULL},
    {"flags", sql_page_flags, ROWS_MAX, true, true, NULL},
    {"flagged", sql_page_flagged, ROWS_MAX, true, true, NULL},
    {"coverage", sql_page_coverage, ROWS_MAX, true, true, NULL},
    {"unused", sql_page_unused, ROWS_MAX, true, true, NULL},
    {"crashed_programs", sql_page_crashed_programs, ROWS_MAX, true, true, NULL},
    {"hours", sql_page_hours, ROWS_MAX, true, true, "only_sampled"},
    {"hardware", sql_page_hardware, ROWS_MAX, true, true, NULL},
    {"top", sql_page_packages, ROWS_MAX, true, true, SOFTWARE " all_versions"},
    {"adoption", sql_page_adoption, ROWS_MAX, true, true, SOFTWARE},
    {"packages", sql_page_packages, ROWS_MAX, true, true, NULL},
    {"executables", sql_page_executables, ROWS_MAX, true, true, NULL},
    {"application_use", sql_page_application_use, LIST_ROWS_MAX, false, true, NULL},
    {"package_names", sql_page_package_names, LIST_ROWS_MAX, false, true, NULL},
    {"usernames", sql_page_usernames, LIST_ROWS_MAX, false, true, NULL},
    {"versions", sql_page_versions, ROWS_MAX, false, false, NULL},
    {"users", sql_page_users, ROWS_MAX, false, false, NULL},
    {"programs", sql_page_programs, ROWS_MAX, false, false, NULL},
    {"found_programs", sql_page_found_programs, ROWS_MAX, false, false, NULL},
    {"program_users", sql_page_program_users, ROWS_MAX, false, false, NULL},
    {"crashes", sql_page_crashes, ROWS_MAX, false, false, NULL},
    {"impact", sql_page_impact, ROWS_MAX, false, false, NULL},
    {"jobs", sql_page_jobs, ROWS_MAX, false, false, NULL},
    {"jobs_note", sql_page_jobs_note, 1, false, false, NULL},
    {"found_jobs", sql_page_found_jobs, ROWS_MAX, false, false, NULL},
    {"job", sql_page_job, ROWS_MAX, false, false, NULL},
    {"earlier_job", sql_page_earlier_job, 1, false, false, NULL},
    {"differences", sql_page_differences, ROWS_MAX, false, false, NULL},
    {0},
};

const struct page_table *page_table_named(const char *name)
{
    for (const struct page_table *table = page_tables; table->name; table++)
        if (strcmp(table->name, name) == 0)
            return table;
    return NULL;
}

PGresult *page_table_query(const struct report_query *query, const struct page_table *table,
                           struct error *error)
{
    if (!db_execute(query->db, sql_keep_filters, NULL, error))
        return NULL;
    for (struct span rest = span_of(table->switches), name; pattern_next(&rest, &name);) {
        AUTO_FREE char *text = span_to_string(name);
        if (!report_query_set_filter(query, text, "on", error))
            return NULL;
    }
    AUTO_FREE char *limit = format("%d", table->rows_max + 1);
    AUTO(db_result_release)
    PGresult *result = report_query_run(query, table->query, DB_PARAMETERS(limit), error);
    return result && db_execute(query->db, sql_restore_filters, NULL, error) ? TAKE(result) : NULL;
}
