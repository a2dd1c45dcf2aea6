#include "schema/libcensus/report/present.h"

#include <inttypes.h>
#include <string.h>

#include "audit/base/pattern.h"
#include "linkstamp/base/json.h"
#include "linkstamp/base/options.h"
#include "schema/libcensus/report/job_account.h"
#include "schema/libcensus/report/screen.h"
#include "schema/libcensus/util/render.h"
#include "schema/libcensus/util/table.h"

enum {
    ALL_ROWS = 1000000000,
    SCREEN_ROWS = 100, /* without --top */
};

static bool is_format(const struct form *form, const char *name)
{
    return form->format && strcasecmp(form->format, name) == 0;
}

static bool is_for_screen(const struct form *form)
{
    return isatty(STDOUT_FILENO) && !form->is_wide && (!form->format || is_format(form, "table"));
}

static bool is_account(const struct sql_report *report, const struct form *form)
{
    return report->takes_job &&
           (is_format(form, "text") || (is_for_screen(form) && !form->format && !form->columns));
}

static int screen_rows(const struct form *form)
{
    return form->top ? (int)strtol(form->top, NULL, 10) : SCREEN_ROWS;
}

char *present_begin(const struct sql_report *report, const struct form *form, struct error *error)
{
    uint64_t rows = ALL_ROWS;
    if (!is_account(report, form) && form->format && !render_choose(form->format, error))
        return NULL;
    if (form->top && !cli_count("--top", form->top, ALL_ROWS, &rows, error))
        return NULL;
    /* One more tells whether any is left out. */
    bool is_cut = is_for_screen(form) && !is_account(report, form);
    return format("%" PRIu64, is_cut ? (uint64_t)screen_rows(form) + 1 : rows);
}

static PGresult *choose_columns(const PGresult *result, const char *typed, struct error *error)
{
    AUTO_FREE const char **names = must(calloc((size_t)PQnfields(result) + 1, sizeof *names));
    for (int i = 0; i < PQnfields(result); i++)
        names[i] = PQfname(result, i);
    AUTO_FREE int *places = NULL;
    size_t count = 0;
    for (struct span rest = span_of(typed), word; pattern_next(&rest, &word);) {
        AUTO_FREE char *name = span_to_string(word);
        for (char *byte = name; (byte = strchr(byte, '-'));)
            *byte = '_';
        size_t place;
        if (!cli_choose("column", name, names, &place, error))
            return NULL;
        *APPEND(places, count) = (int)place;
    }
    if (!count && !cli_choose("columns", NULL, names, &count, error))
        return NULL;
    return table_select(result, (struct selection){NULL, PQntuples(result)},
                        (struct selection){places, (int)count});
}

bool present_lack_of_data(const struct report_query *query, bool *lacks_data, struct error *error)
{
    enum {
        FIRST_DAY,
        LAST_DAY,
        CLUSTERS,
        ASKED_DAYS
    };
    AUTO(db_result_release)
    PGresult *period = db_query(query->db, sql_recorded_period, NULL, error);
    if (!period)
        return false;
    const struct terminal terminal = terminal_find();
    *lacks_data = *PQgetvalue(period, 0, ASKED_DAYS) == '0';
    if (PQgetisnull(period, 0, FIRST_DAY))
        screen_remark(
            &terminal,
            "Nothing that you may see has been recorded yet. Turn tracking on with 'libcensus "
            "env', "
            "run something, and try 'libcensus collect --once'. 'libcensus doctor' finds faults.");
    else if (*lacks_data)
        screen_remark(
            &terminal,
            "No data for this period and cluster. There are records from %s to %s, on %s. "
            "Try other values for --since, --until and --cluster.",
            PQgetvalue(period, 0, FIRST_DAY), PQgetvalue(period, 0, LAST_DAY),
            PQgetvalue(period, 0, CLUSTERS));
    return true;
}

static bool explain_emptiness(const struct report_query *query, const struct sql_report *report,
                              json_t *asked, struct error *error)
{
    bool lacks_data;
    if (!present_lack_of_data(query, &lacks_data, error))
        return false;
    const struct terminal terminal = terminal_find();
    if (!lacks_data && json_object_size(asked))
        screen_remark(&terminal, "No rows under these filters; try with fewer. Or else %s.",
                      report->empty);
    else if (!lacks_data)
        screen_remark(&terminal, "No rows: %s.", report->empty);
    return true;
}

static void say_what_is_left_out(const struct screen *screen, struct omissions omissions,
                                 bool has_more_rows)
{
    AUTO(buffer_release) struct buffer list = {0};
    buffer_open(&list);
    if (has_more_rows)
        fprintf(list.stream, ", rows after %d (--top N)", screen->rows);
    if (omissions.columns)
        fprintf(list.stream, ", %d column%s", omissions.columns, omissions.columns == 1 ? "" : "s");
    if (omissions.has_cut_text)
        fputs(", long text", list.stream);
    if (buffer_span(&list).size)
        screen_remark(&screen->terminal, "Left out:%s. See --wide or --columns.",
                      buffer_span(&list).data + 1);
}

static void print_screen(const struct sql_report *report, const struct form *form, json_t *asked,
                         const PGresult *result)
{
    AUTO(buffer_release) struct buffer columns = {0};
    fputs(json_object_get(asked, "by_field") && PQfnumber(result, "account") < 0 && !form->columns
              ? "field "
              : "",
          buffer_open(&columns));
    for (int i = 0; (form->columns || !*report->screen) && i < PQnfields(result); i++)
        fprintf(columns.stream, "%s ", PQfname(result, i));
    for (struct span rest = span_of(form->columns ? "" : report->screen), name;
         pattern_next(&rest, &name);)
        if (!pattern_list_matches(buffer_span(&columns), name))
            fprintf(columns.stream, "%.*s ", SPAN_ARGUMENTS(name));
    struct span order = json_member(asked, "order_by");
    const char *figure = span_equals(order, SPAN("core-hours")) ? "core_hours"
                         : order.size                           ? order.data
                                                                : report->figure;
    const struct screen screen = {terminal_find(), buffer_span(&columns).data,
                                  *figure ? figure : NULL, form->columns || !*report->screen,
                                  screen_rows(form)};
    say_what_is_left_out(&screen, screen_print(&screen, result), PQntuples(result) > screen.rows);
}

bool present(const struct report_query *query, const struct sql_report *report,
             const struct form *form, json_t *asked, const PGresult *result, struct error *error)
{
    if (is_account(report, form)) {
        job_account_print(stdout, result);
        return true;
    }
    AUTO(db_result_release)
    PGresult *chosen = form->columns ? choose_columns(result, form->columns, error) : NULL;
    if (form->columns && !chosen)
        return false;
    if (!is_for_screen(form))
        render_choose(form->format ? form->format : "table", error)(stdout,
                                                                    chosen ? chosen : result);
    else if (PQntuples(result))
        print_screen(report, form, asked, chosen ? chosen : result);
    else if (report->empty && *report->empty)
        return explain_emptiness(query, report, asked, error);
    return true;
}
