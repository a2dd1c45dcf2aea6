#include "schema/libcensus/report/page.h"

#include <fcntl.h>
#include <string.h>

#include "audit/base/sys.h"
#include "linkstamp/base/path.h"
#include "linkstamp/base/text.h"
#include "schema/libcensus/report/page_tables.h"
#include "schema/libcensus/util/render.h"
#include "schema/sql/sql.h"

/* With no "<" in it, nothing in the data can end its element. */
static void put_data(FILE *stream, const json_t *data)
{
    AUTO_FREE char *text = must(json_dumps(data, JSON_COMPACT | RENDER_JSON_FLAGS));
    for (const char *byte = text; *byte; byte++)
        if (*byte == '<')
            fputs("\\u003c", stream);
        else
            fputc(*byte, stream);
}

/* The template has @STYLE@, @DATA@ and @SCRIPT@, in that order, and no other @. */
static void put_up_to_word(FILE *stream, struct span *template)
{
    struct span before = span_take_until(template, '@');
    fwrite(before.data, 1, before.size, stream);
    span_take_until(template, '@');
}

void page_put(FILE *stream, const json_t *data)
{
    const char *const scripts[] = {file_text_js,  file_source_js,   file_table_js,   file_charts_js,
                                   file_flame_js, file_overview_js, file_details_js, file_main_js};
    struct span template = span_of(file_page_html);
    put_up_to_word(stream, &template);
    fputs(file_page_css, stream);
    put_up_to_word(stream, &template);
    put_data(stream, data);
    put_up_to_word(stream, &template);
    for (size_t i = 0; i < COUNT_OF(scripts); i++)
        fputs(scripts[i], stream);
    put_up_to_word(stream, &template);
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
    AUTO(buffer_release) struct buffer page = {0};
    page_put(buffer_open(&page), data);
    int fd = strcmp(path, "-") == 0 ? dup(STDOUT_FILENO)
                                    : open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    bool is_written = fd >= 0 && write_all(fd, buffer_span(&page));
    if (fd < 0 || close(fd) != 0 || !is_written)
        return FAIL(error, "cannot write %s: %m", path);
    return true;
}
