#include "schema/libcensus/report/status.h"

#include <string.h>

#include "audit/record/spool.h"
#include "linkstamp/base/text.h"
#include "schema/libcensus/spool/backlog.h"
#include "schema/libcensus/util/render.h"
#include "schema/sql/sql.h"

enum {
    LISTED_MAX = 20 /* for people */
};

static const struct figure {
    const char *part;
    const char *key; /* of a number, a boolean, or an array to count */
    const char *metric;
    const char *title;
} figures[] = {
    {"spool", "is_off", "spool_off", "Switched off"},
    {"spool", "files", "backlog_files", "Files waiting"},
    {"spool", "backlog_bytes", "backlog_bytes", "Bytes waiting"},
    {"spool", "lag_seconds", "lag_seconds", "Lag in seconds"},
    {"spool", "drops", "dropping", "Causes for writers to drop records now"},
    {"database", "nodes", "nodes", "Nodes with a collector"},
    {"database", "silent_nodes", "silent_nodes", "Silent nodes"},
    {"database", "backlog_bytes", "nodes_backlog_bytes",
     "Bytes waiting on all nodes, as last reported"},
    {"database", "lag_seconds", "nodes_lag_seconds", "Longest lag in seconds, as last reported"},
    {"database", "set_aside", "set_aside_records", "Records set aside"},
    {"database", "too_new", "too_new_records", "Records that wait for a newer collect --retry"},
    {"database", "drops", "recent_drops", "Causes of dropped records in the last 7 days"},
};

json_t *status_of_spool(const char *spool, struct error *error)
{
    AUTO_CLOSE int folder = folder_open(spool, error);
    AUTO(backlog_release) struct backlog backlog = {0};
    if (folder < 0 || !backlog_read(folder, &backlog, error))
        return NULL;
    json_t *drops = must(json_array());
    for (size_t i = 0; i < backlog.drop_count; i++)
        json_array_append_new(drops,
                              json_pack("{s:I, s:s}", "uid", (json_int_t)backlog.drops[i].uid,
                                        "reason", backlog.drops[i].reason));
    return must(json_pack("{s:o, s:b, s:I, s:I, s:I, s:o}", "name", json_bytes(span_of(spool)),
                          "is_off", spool_is_switched_off(span_of(spool)), "files",
                          (json_int_t)backlog.count, "backlog_bytes", (json_int_t)backlog.bytes,
                          "lag_seconds", (json_int_t)backlog_lag(folder, &backlog, 0), "drops",
                          drops));
}

static json_t *query_rows(PGconn *db, const char *sql, const char *const *parameters,
                          struct error *error)
{
    AUTO(db_result_release) PGresult *result = db_query(db, sql, parameters, error);
    return result ? render_rows(result) : NULL;
}

json_t *status_of_database(PGconn *db, const char *silent_seconds, struct error *error)
{
    if (!db_execute(db, sql_begin_report, NULL, error))
        return NULL;
    json_auto_t *sums = query_rows(db, sql_status, NULL, error);
    if (!sums)
        return NULL;
    json_t *status = json_array_get(sums, 0);
    if (!status) {
        error_set(error, false, "the database's part needs a member of census_analyst");
        return NULL;
    }
    json_t *silent_nodes = query_rows(db, sql_silent_nodes, DB_PARAMETERS(silent_seconds), error);
    if (!silent_nodes)
        return NULL;
    json_object_set_new(status, "silent_nodes", silent_nodes);
    json_t *drops = query_rows(db, sql_recent_drops, NULL, error);
    if (!drops)
        return NULL;
    json_object_set_new(status, "drops", drops);
    json_object_set_new(status, "name", json_bytes(span_of(PQdb(db))));
    return json_incref(status);
}

static long long amount_of(const json_t *value)
{
    return json_is_array(value) ? (long long)json_array_size(value)
                                : json_is_true(value) + json_integer_value(value);
}

/* A silent node, or a cause of dropped records. */
static char *describe_item(const json_t *item)
{
    if (json_object_get(item, "host"))
        return format("%s of %s, for %lld minutes", json_member(item, "host").data,
                      json_member(item, "cluster").data,
                      amount_of(json_object_get(item, "seconds")) / 60);
    long long uid = amount_of(json_object_get(item, "uid"));
    if (uid)
        return format("uid %lld: %s", uid, json_member(item, "reason").data);
    return span_to_string(json_member(item, "reason"));
}

static void print_item(FILE *stream, const json_t *item)
{
    AUTO_FREE char *line = describe_item(item);
    fputs("    ", stream);
    text_print_visible(stream, span_of(line));
    fputc('\n', stream);
}

void status_print_text(FILE *stream, const json_t *status)
{
    for (size_t i = 0; i < COUNT_OF(figures); i++) {
        const json_t *part = json_object_get(status, figures[i].part);
        const json_t *value = json_object_get(part, figures[i].key);
        if (!value)
            continue;
        if (!i || strcmp(figures[i].part, figures[i - 1].part) != 0) {
            fprintf(stream, "The %s ", figures[i].part);
            text_print_visible(stream, json_member(part, "name"));
            fputc('\n', stream);
        }
        if (json_is_boolean(value))
            fprintf(stream, "  %s: %s\n", figures[i].title, json_is_true(value) ? "yes" : "no");
        else
            fprintf(stream, "  %s: %lld\n", figures[i].title, amount_of(value));
        for (size_t item = 0; item < json_array_size(value) && item < LISTED_MAX; item++)
            print_item(stream, json_array_get(value, item));
        if (json_array_size(value) > LISTED_MAX)
            fputs("    and more, which --format json lists\n", stream);
    }
}

static void print_heading(FILE *stream, const char *metric, const char *title)
{
    fprintf(stream, "# HELP libcensus_%s %s.\n# TYPE libcensus_%s gauge\n", metric, title, metric);
}

static void print_label(FILE *stream, const char *before, struct span text)
{
    fprintf(stream, "%s=\"", before);
    for (size_t i = 0; i < text.size; i++)
        fprintf(stream, "%s%c", strchr("\\\"\n", text.data[i]) ? "\\" : "",
                text.data[i] == '\n' ? 'n' : text.data[i]);
    fputc('"', stream);
}

void status_print_prometheus(FILE *stream, const json_t *status)
{
    const json_t *database = json_object_get(status, "database");
    print_heading(stream, "spool_up", "Whether the spool can be read");
    fprintf(stream, "libcensus_spool_up %d\n", json_is_object(json_object_get(status, "spool")));
    print_heading(stream, "database_up", "Whether the database's views can be read");
    fprintf(stream, "libcensus_database_up %d\n", json_is_object(database));
    for (size_t i = 0; i < COUNT_OF(figures); i++) {
        const json_t *value =
            json_object_get(json_object_get(status, figures[i].part), figures[i].key);
        if (!value)
            continue;
        print_heading(stream, figures[i].metric, figures[i].title);
        fprintf(stream, "libcensus_%s %lld\n", figures[i].metric, amount_of(value));
    }
    const json_t *nodes = json_object_get(database, "silent_nodes");
    if (json_array_size(nodes))
        print_heading(stream, "node_silent_seconds", "For how long a silent node has not reported");
    for (size_t i = 0; i < json_array_size(nodes); i++) {
        const json_t *node = json_array_get(nodes, i);
        print_label(stream, "libcensus_node_silent_seconds{cluster", json_member(node, "cluster"));
        print_label(stream, ",host", json_member(node, "host"));
        fprintf(stream, "} %lld\n", amount_of(json_object_get(node, "seconds")));
    }
}
