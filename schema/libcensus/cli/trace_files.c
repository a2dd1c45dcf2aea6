/* What `libcensus trace` does with no database: finish, and show --html of a path. */
#include "linkstamp/base/json.h"
#include "schema/libcensus/cli/trace.h"
#include "schema/libcensus/inspect/timing/trace_directory.h"
#include "schema/libcensus/trace/manifest.h"
#include "schema/libcensus/trace/read.h"
#include "schema/libcensus/util/html_page.h"
#include "schema/sql/sql.h"

bool trace_finish(const struct settings *settings, char **words, struct error *error)
{
    (void)settings;
    const char *directory = NULL;
    if (!cli_parse(&(struct cli_syntax){"trace", NULL, &directory, 1}, words, error))
        return false;
    if (!directory)
        return FAIL_USAGE(error, "name the directory that 'libcensus run --trace' was given");
    AUTO_FREE char *remark = NULL;
    if (!trace_directory_finish(directory, &remark, error))
        return false;
    if (*remark)
        print_warning("%s", remark);
    return true;
}

static char *find_anchor(const struct settings *settings, const char *number_or_path,
                         struct error *error)
{
    if (!span_to_number(span_of(number_or_path), &(uint64_t){0}))
        return manifest_find_anchor(number_or_path, error);
    json_auto_t *trace = trace_use(settings, number_or_path, error);
    return trace ? span_to_string(json_member(trace, "path")) : NULL;
}

bool trace_draw(const struct settings *settings, const char *number_or_path, const char *page_path,
                struct error *error)
{
    static const char *const scripts[] = {file_text_js, file_charts_js, file_timeline_js, NULL};
    AUTO_FREE char *anchor = find_anchor(settings, number_or_path, error);
    json_auto_t *trace = anchor ? trace_read_timeline(anchor, error) : NULL;
    return trace && html_page_save(page_path,
                                   &(struct html_page){file_timeline_html, scripts, trace}, error);
}
