#include "schema/libcensus/report/page.h"

#include <fcntl.h>
#include <string.h>

#include "audit/base/sys.h"
#include "linkstamp/base/path.h"
#include "linkstamp/base/text.h"
#include "schema/libcensus/util/render.h"
#include "schema/sql/sql.h"

enum {
    TABLE_ROWS_MAX = 5000,
    ADOPTION_CHARTS = 6,
};

/* A part's switches stay on for those after it. */
static const struct part {
    const char *name;
    const char *query;
    int limit;
    const char *switches[2];
} parts[] = {
    {"totals", sql_page_totals, 1, {NULL}},
    {"coverage", sql_page_coverage, TABLE_ROWS_MAX + 1, {NULL}},
    {"packages", sql_page_packages, TABLE_ROWS_MAX + 1, {NULL}},
    {"executables", sql_page_executables, TABLE_ROWS_MAX + 1, {NULL}},
    {"flags", sql_page_flags, TABLE_ROWS_MAX + 1, {NULL}},
    {"flagged", sql_page_flagged, TABLE_ROWS_MAX + 1, {NULL}},
    {"unused", sql_page_unused, TABLE_ROWS_MAX + 1, {NULL}},
    {"adoption", sql_page_adoption, ADOPTION_CHARTS, {"exclude_basics", "exclude_runtimes"}},
    {"top", sql_page_packages, TABLE_ROWS_MAX, {"all_versions"}},
};

static json_t *gather(const struct report_query *query, const struct part *part,
                      struct error *error)
{
    for (size_t i = 0; i < COUNT_OF(part->switches) && part->switches[i]; i++)
        if (!report_query_set_filter(query, part->switches[i], "on", error))
            return NULL;
    AUTO_FREE char *limit = format("%d", part->limit);
    AUTO(db_result_release)
    PGresult *result = report_query_run(query, part->query, DB_PARAMETERS(limit), error);
    return result ? render_rows(result) : NULL;
}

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
static void put_page(FILE *stream, const json_t *data)
{
    struct span rest = span_of(file_page_html);
    const char *const texts[] = {file_page_css, NULL, file_page_js, ""};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        struct span before = span_take_until(&rest, '@');
        fwrite(before.data, 1, before.size, stream);
        span_take_until(&rest, '@');
        if (texts[i])
            fputs(texts[i], stream);
        else
            put_data(stream, data);
    }
}

bool page_write(const struct report_query *query, json_t *filters, const char *path,
                struct error *error)
{
    AUTO_FREE char *now = text_time(sys_clock(CLOCK_REALTIME));
    json_auto_t *data = must(json_pack("{s:s, s:b, s:b, s:i, s:O}", "made_at", now, "is_sample",
                                       query->is_sample, "is_anonymous", query->is_anonymous,
                                       "limit", TABLE_ROWS_MAX, "filters", filters));
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (json_object_set_new(data, parts[i].name, gather(query, &parts[i], error)) != 0)
            return false;
    AUTO(buffer_release) struct buffer page = {0};
    put_page(buffer_open(&page), data);
    int fd = strcmp(path, "-") == 0 ? dup(STDOUT_FILENO)
                                    : open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    bool is_written = fd >= 0 && write_all(fd, buffer_span(&page));
    if (fd < 0 || close(fd) != 0 || !is_written)
        return FAIL(error, "cannot write %s: %m", path);
    return true;
}
