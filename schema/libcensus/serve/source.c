#include "schema/libcensus/serve/source.h"

#include <inttypes.h>
#include <string.h>

#include "audit/base/pattern.h"
#include "schema/libcensus/serve/choice.h"
#include "schema/libcensus/util/table.h"
#include "schema/sql/sql.h"

#define LINKED_COLUMNS SPAN("username owner job_id executable script name package application")
#define SORTED_BY_NAME SPAN("usernames program_users package_names")
#define HARMLESS_FILTERS SPAN("since until cluster flag_id")

enum {
    ORIGINALS_BYTES_MAX = 256 << 20
};

static bool load_anonymizer(struct source *source, PGconn *db, struct error *error)
{
    if (!source->is_anonymous)
        return true;
    pthread_mutex_lock(&source->mutex);
    bool is_loaded = source->anonymizer.secret || anonymizer_load(&source->anonymizer, db, error);
    if (!is_loaded) {
        anonymizer_release(&source->anonymizer);
        source->anonymizer = (struct anonymizer){0};
    }
    pthread_mutex_unlock(&source->mutex);
    return is_loaded;
}

bool source_check(struct source *source, struct error *error)
{
    AUTO(db_release) PGconn *db = settings_connect(source->settings, error);
    if (!db)
        print_warning("%s", error->text);
    return !db || load_anonymizer(source, db, error);
}

/* A real name would tell which pseudonym is its own, so only what a result has shown is taken. */
static char *original_of(struct source *source, const char *name, const char *value,
                         struct error *error)
{
    if (!source->is_anonymous || pattern_list_matches(HARMLESS_FILTERS, span_of(name)))
        return must(strdup(value));
    pthread_mutex_lock(&source->mutex);
    const char *known = map_find(&source->originals, span_of(value));
    if (!known && strings_contain_sorted(&source->anonymizer.names, value))
        known = value;
    char *original = known ? must(strdup(known)) : NULL;
    pthread_mutex_unlock(&source->mutex);
    if (!original)
        error_set(
            error, true,
            "this page knows names only as its tables have shown them; start from the overview");
    return original;
}

static void keep_originals(struct source *source, const PGresult *real, const PGresult *shown)
{
    pthread_mutex_lock(&source->mutex);
    for (int column = 0; column < PQnfields(real); column++) {
        if (!pattern_list_matches(LINKED_COLUMNS, span_of(PQfname(real, column))))
            continue;
        for (int row = 0; row < PQntuples(real) && source->originals.bytes < ORIGINALS_BYTES_MAX;
             row++) {
            const char *original = PQgetvalue(real, row, column);
            size_t size = strlen(original) + 1;
            bool is_new;
            char *kept =
                map_get(&source->originals, span_of(PQgetvalue(shown, row, column)), size, &is_new);
            if (is_new)
                memcpy(kept, original, size);
        }
    }
    pthread_mutex_unlock(&source->mutex);
}

static bool set_filters(struct source *source, const struct report_query *query, json_t *filters,
                        struct error *error)
{
    for (void *at = json_object_iter(filters); at; at = json_object_iter_next(filters, at)) {
        const char *name = json_object_iter_key(at);
        AUTO_FREE char *value =
            original_of(source, name, json_string_value(json_object_iter_value(at)), error);
        if (!value || !report_query_set_filter(query, name, value, error))
            return false;
    }
    return true;
}

/* The order of the real names would tell whose each pseudonym is. It frees `rows`. */
static PGresult *sort_anew(PGresult *rows)
{
    struct chosen chosen =
        choose_rows(rows, PQntuples(rows), &(struct choice){.sort = PQfname(rows, 0)});
    PGresult *sorted = table_select(rows, (struct selection){chosen.rows, chosen.count},
                                    (struct selection){NULL, PQnfields(rows)});
    free(chosen.rows);
    PQclear(rows);
    return sorted;
}

PGresult *source_query(struct source *source, const struct page_table *table, json_t *filters,
                       struct error *error)
{
    AUTO(report_query_release)
    struct report_query query = {.db = settings_connect(source->settings, error)};
    AUTO_FREE char *timeout = format("%" PRIu64 "s", source->seconds_max);
    if (!query.db || !db_execute(query.db, sql_begin_report, NULL, error) ||
        !db_execute(query.db, sql_limit_time, DB_PARAMETERS(timeout), error))
        return NULL;
    if (!load_anonymizer(source, query.db, error) || !set_filters(source, &query, filters, error))
        return NULL;
    AUTO(db_result_release) PGresult *real = page_table_query(&query, table, error);
    if (!real || !source->is_anonymous)
        return TAKE(real);
    PGresult *shown = must(PQcopyResult(real, PG_COPYRES_ATTRS | PG_COPYRES_TUPLES));
    anonymize(&source->anonymizer, shown);
    keep_originals(source, real, shown);
    return pattern_list_matches(SORTED_BY_NAME, span_of(table->name)) ? sort_anew(shown) : shown;
}
