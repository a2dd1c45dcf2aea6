#include "schema/libcensus/report/page.h"

#include "audit/base/sys.h"
#include "linkstamp/base/text.h"
#include "schema/libcensus/report/page_tables.h"
#include "schema/libcensus/util/html_page.h"
#include "schema/libcensus/util/render.h"
#include "schema/sql/sql.h"

static const char *const scripts[] = {file_text_js,    file_source_js, file_table_js,
                                      file_charts_js,  file_flame_js,  file_overview_js,
                                      file_details_js, file_main_js,   NULL};

void page_put(FILE *stream, const json_t *data)
{
    html_page_put(stream, &(struct html_page){file_page_html, scripts, data});
}

static json_t *gather(const struct report_query *query, const struct page_table *table,
                      struct error *error)
{
    AUTO(db_result_release) PGresult *result = page_table_query(query, table, error);
    if (!result)
        return NULL;
    json_t *rows = render_rows(result);
    bool is_cut = json_array_remove(rows, (size_t)table->rows_max) == 0;
    return must(json_pack("{s:o, s:b}", "rows", rows, "is_cut", is_cut));
}

bool page_write(const struct report_query *query, json_t *filters, const char *path,
                struct error *error)
{
    AUTO_FREE char *now = text_time(sys_clock(CLOCK_REALTIME));
    json_auto_t *data = must(json_pack("{s:s, s:b, s:O, s:{}}", "made_at", now, "is_anonymous",
                                       query->is_anonymous, "filters", filters, "tables"));
    json_t *tables = json_object_get(data, "tables");
    for (const struct page_table *table = page_tables; table->name; table++)
        if (table->is_in_overview &&
            json_object_set_new(tables, table->name, gather(query, table, error)) != 0)
            return false;
    return html_page_save(path, &(struct html_page){file_page_html, scripts, data}, error);
}
