#include "schema/libcensus/serve/answer.h"

#include <string.h>

#include "audit/base/pattern.h"
#include "linkstamp/base/json.h"
#include "linkstamp/base/text.h"
#include "schema/libcensus/serve/choice.h"
#include "schema/libcensus/util/dates.h"
#include "schema/libcensus/util/render.h"
#include "schema/libcensus/util/table.h"

#define FILTERS \
    SPAN("cluster username package application program search job_id step before_job_id flag_id")
#define MATCH_PREFIX SPAN("is.")

enum {
    USUAL_COUNT = 50,
    COUNT_MAX = 5000,
};

static bool read_arguments(json_t *arguments, json_t *filters, json_t *match, struct error *error)
{
    for (void *at = json_object_iter(arguments); at; at = json_object_iter_next(arguments, at)) {
        const char *name = json_object_iter_key(at);
        json_t *value = json_object_iter_value(at);
        if (!json_string_length(value))
            continue;
        if (pattern_list_matches(SPAN("since until"), span_of(name))) {
            AUTO_FREE char *date = date_parse(name, json_string_value(value), *name == 'u', error);
            if (!date)
                return false;
            json_object_set_new(filters, name, json_string(date));
        } else if (pattern_list_matches(FILTERS, span_of(name))) {
            json_object_set(filters, name, value);
        } else if (span_starts_with(span_of(name), MATCH_PREFIX)) {
            json_object_set(match, name + MATCH_PREFIX.size, value);
        }
    }
    return true;
}

static int number_in(json_t *arguments, const char *name, int usual, int most)
{
    uint64_t number;
    if (!span_to_number(json_member(arguments, name), &number))
        number = (uint64_t)usual;
    return number < (uint64_t)most ? (int)number : most;
}

static void put_part(FILE *body, const struct kept_result *result, const struct chosen *chosen,
                     json_t *arguments, bool is_cut)
{
    int offset = number_in(arguments, "offset", 0, chosen->count);
    int rest = chosen->count - offset;
    int count = number_in(arguments, "count", USUAL_COUNT, rest < COUNT_MAX ? rest : COUNT_MAX);
    AUTO(db_result_release)
    PGresult *part = table_select(result->rows, (struct selection){chosen->rows + offset, count},
                                  (struct selection){NULL, PQnfields(result->rows)});
    AUTO_FREE char *made_at = text_time(result->made_at);
    json_auto_t *answer = must(json_pack("{s:o, s:i, s:i, s:b, s:s}", "rows", render_rows(part),
                                         "found", chosen->count, "total", chosen->unsearched,
                                         "is_cut", is_cut, "made_at", made_at));
    json_dumpf(answer, body, JSON_COMPACT | RENDER_JSON_FLAGS);
}

bool answer_table(struct cache *cache, const struct page_table *table, json_t *arguments,
                  bool as_csv, FILE *body, struct error *error)
{
    json_auto_t *filters = must(json_object());
    json_auto_t *match = must(json_object());
    if (!read_arguments(arguments, filters, match, error))
        return false;
    struct kept_result *result = cache_get(cache, table, filters, error);
    if (!result)
        return false;
    bool is_cut = PQntuples(result->rows) > table->rows_max;
    const struct choice choice = {match, json_member(arguments, "words").data,
                                  json_member(arguments, "sort").data,
                                  json_member(arguments, "descending").size};
    struct chosen chosen =
        choose_rows(result->rows, is_cut ? table->rows_max : PQntuples(result->rows), &choice);
    if (as_csv) {
        AUTO(db_result_release)
        PGresult *all = table_select(result->rows, (struct selection){chosen.rows, chosen.count},
                                     (struct selection){NULL, PQnfields(result->rows)});
        render_choose("csv", error)(body, all);
    } else {
        put_part(body, result, &chosen, arguments, is_cut);
    }
    free(chosen.rows);
    cache_hand_back(cache, result);
    return true;
}
