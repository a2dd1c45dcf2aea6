/* The actions of `libcensus trace` that only look: find, stale and show. */
#include <string.h>
#include <unistd.h>

#include "audit/base/pattern.h"
#include "linkstamp/base/json.h"
#include "schema/libcensus/cli/trace.h"
#include "schema/libcensus/util/render.h"
#include "schema/libcensus/util/table.h"
#include "schema/sql/sql.h"

#define ROWS_MAX "1000000000"

enum {
    SIDE_BY_SIDE_MAX = 100
};

/* It first ties what was added before its job was collected. */
static PGresult *ask(const struct settings *settings, const char *sql, const json_t *question,
                     const char *top, struct error *error)
{
    uint64_t rows;
    if (!cli_count("--top", top, strtoull(ROWS_MAX, NULL, 10), &rows, error))
        return NULL;
    AUTO_FREE char *text = must(json_dumps(question, JSON_COMPACT));
    AUTO(db_release) PGconn *db = settings_connect(settings, error);
    if (!db || !db_execute(db, sql_begin_traces, NULL, error))
        return NULL;
    AUTO(db_result_release) PGresult *answer = db_query(db, sql, DB_PARAMETERS(text, top), error);
    if (!answer || !db_execute(db, sql_commit, NULL, error))
        return NULL;
    return TAKE(answer);
}

/* As 64, 64..128, 64-128, 64.. or ..128. */
static bool read_range(struct span typed, json_t *question, struct error *error)
{
    size_t gap = span_index_any(typed, '.', '-', ':', '+');
    struct span ends[] = {pattern_trim(span_head(typed, gap)), span_skip(typed, gap + 1)};
    bool has_dots = span_starts_with(span_skip(typed, gap), SPAN(".."));
    ends[1] = gap == typed.size ? ends[0] : pattern_trim(span_skip(ends[1], has_dots));
    uint64_t numbers[] = {0, INT32_MAX};
    bool is_sound =
        (ends[0].size || ends[1].size) && (gap == typed.size || has_dots || typed.data[gap] != '.');
    for (size_t i = 0; i < COUNT_OF(ends); i++)
        is_sound &=
            !ends[i].size || (span_to_number(ends[i], &numbers[i]) && numbers[i] <= INT32_MAX);
    if (!is_sound || numbers[0] > numbers[1])
        return FAIL_USAGE(
            error,
            "--locations takes a number, or a range like 64..128, 64.. or ..128, and not '%s'",
            typed.data);
    json_array_append_new(json_object_get(question, "ranges"),
                          json_pack("[I, I]", (json_int_t)numbers[0], (json_int_t)numbers[1]));
    return true;
}

static bool print_answer(const struct settings *settings, const char *sql, const json_t *question,
                         const char *top, const char *format_name, struct error *error)
{
    renderer *render = render_choose(format_name, error);
    if (!render)
        return false;
    AUTO(db_result_release) PGresult *rows = ask(settings, sql, question, top, error);
    if (!rows)
        return false;
    if (!PQntuples(rows) && strcmp(format_name, "table") == 0)
        puts("No trace that you may see matches.");
    else
        render(stdout, rows);
    return true;
}

static const struct {
    const char *option;
    bool is_list;
} filters[] = {{"--paradigm", true}, {"--package", true},   {"--compiler", true},  {"--user", true},
               {"--tag", true},      {"--function", false}, {"--locations", false}};

struct typed_filters {
    struct strings values[COUNT_OF(filters)];
};

static void typed_filters_release(struct typed_filters *typed)
{
    for (size_t i = 0; i < COUNT_OF(filters); i++)
        strings_release(&typed->values[i]);
}

bool trace_find(const struct settings *settings, char **words, struct error *error)
{
    enum {
        OTHER_OPTIONS = 3
    };
    const char *format_name = "table";
    const char *top = ROWS_MAX;
    bool shows_facets = false;
    AUTO(typed_filters_release) struct typed_filters typed = {0};
    struct cli_option options[OTHER_OPTIONS + COUNT_OF(filters) + 1] = {
        OPTION_VALUE("--format", &format_name), OPTION_VALUE("--top", &top),
        OPTION_FLAG("--facets", &shows_facets)};
    for (size_t i = 0; i < COUNT_OF(filters); i++)
        options[OTHER_OPTIONS + i] = OPTION_VALUES(filters[i].option, &typed.values[i]);
    size_t count;
    AUTO_FREE const char **operands = cli_operand_room(words, &count);
    if (!cli_parse(&(struct cli_syntax){"trace", options, operands, count}, words, error))
        return false;

    json_auto_t *question = must(json_pack("{s:[], s:[]}", "ranges", "words"));
    for (size_t i = 0; i < COUNT_OF(filters); i++)
        json_object_set_new(question, filters[i].option + strlen("--"),
                            trace_values(&typed.values[i], filters[i].is_list));
    const json_t *ranges = json_object_get(question, "locations");
    for (size_t i = 0; i < json_array_size(ranges); i++)
        if (!read_range(json_span(json_array_get(ranges, i)), question, error))
            return false;
    for (const char **word = operands; *word; word++)
        if (**word)
            json_array_append_new(json_object_get(question, "words"), json_bytes(span_of(*word)));
    const char *sql = shows_facets ? sql_trace_facets : sql_find_traces;
    return print_answer(settings, sql, question, top, format_name, error);
}

bool trace_stale(const struct settings *settings, char **words, struct error *error)
{
    const char *format_name = "table";
    const char *top = ROWS_MAX;
    AUTO(strings_release) struct strings users = {0};
    const struct cli_option options[] = {OPTION_VALUE("--format", &format_name),
                                         OPTION_VALUE("--top", &top),
                                         OPTION_VALUES("--user", &users),
                                         {0}};
    if (!cli_parse(&(struct cli_syntax){"trace", options, NULL, 0}, words, error))
        return false;
    json_auto_t *question = must(json_pack("{s:o}", "user", trace_values(&users, true)));
    return print_answer(settings, sql_stale_traces, question, top, format_name, error);
}

/* The rows come as a label and an array with a value for each trace. */
static PGresult *side_by_side(const PGresult *rows, const char *const *numbers, size_t count)
{
    struct table_column columns[SIDE_BY_SIDE_MAX + 1] = {{"trace", TYPE_TEXT}};
    for (size_t i = 0; i < count; i++)
        columns[i + 1] = (struct table_column){numbers[i], TYPE_TEXT};
    PGresult *table = table_new(columns, count + 1);
    for (int number = 0; number < PQntuples(rows); number++) {
        json_auto_t *values = json_loads(PQgetvalue(rows, number, 1), 0, NULL);
        struct table_row row = table_add_row(table);
        table_text_as_it_is(&row, PQgetvalue(rows, number, 0));
        for (size_t i = 0; i < count; i++)
            table_text_as_it_is(&row, json_span(json_array_get(values, i)).data);
    }
    return table;
}

bool trace_show(const struct settings *settings, char **words, struct error *error)
{
    const char *format_name = NULL;
    const char *page = NULL;
    const char *numbers[SIDE_BY_SIDE_MAX + 1] = {NULL};
    const struct cli_option options[] = {
        OPTION_VALUE("--format", &format_name), OPTION_VALUE("--html", &page), {0}};
    if (!cli_parse(&(struct cli_syntax){"trace", options, numbers, SIDE_BY_SIDE_MAX}, words, error))
        return false;
    if (page && (!numbers[0] || numbers[1] || format_name))
        return FAIL_USAGE(error, "--html takes one trace and no --format, as in: libcensus trace "
                                 "show DIRECTORY --html trace.html");
    if (page)
        return trace_draw(settings, numbers[0], page, error);
    format_name = format_name ? format_name : "table";
    renderer *render = render_choose(format_name, error);
    if (!render)
        return false;
    json_auto_t *question = must(json_array());
    for (size_t i = 0; i == 0 || numbers[i]; i++) {
        bool is_number = trace_check_number(numbers[i], error);
        if (!is_number && numbers[i] && access(numbers[i], F_OK) == 0)
            return FAIL_USAGE(error, "a trace that is named by its path can only be drawn; add "
                                     "--html FILE, or register it with 'libcensus trace add'");
        if (!is_number)
            return false;
        json_array_append_new(question, json_integer(strtol(numbers[i], NULL, 10)));
    }
    bool is_json = strcmp(format_name, "json") == 0;
    const char *sql = is_json ? sql_traces_as_json : sql_traces_side_by_side;
    AUTO(db_result_release) PGresult *rows = ask(settings, sql, question, ROWS_MAX, error);
    if (!rows)
        return false;
    if (is_json) {
        puts(PQgetvalue(rows, 0, 0));
        return true;
    }
    AUTO(db_result_release)
    PGresult *table = side_by_side(rows, numbers, json_array_size(question));
    render(stdout, table);
    return true;
}
