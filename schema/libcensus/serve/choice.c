#include "schema/libcensus/serve/choice.h"

#include <string.h>

#include "linkstamp/base/memory.h"
#include "schema/libcensus/util/table.h"
#include "schema/libcensus/util/terminal.h"

struct order {
    const PGresult *result;
    int column;
    bool descends;
};

static bool matches(const PGresult *result, int row, const json_t *match)
{
    for (int column = 0; json_object_size(match) && column < PQnfields(result); column++) {
        const char *wanted = json_string_value(json_object_get(match, PQfname(result, column)));
        if (wanted && strcmp(wanted, PQgetvalue(result, row, column)) != 0)
            return false;
    }
    return true;
}

/* A number is also found as the page shows it. */
static bool holds(const PGresult *result, int row, const char *word)
{
    for (int column = 0; column < PQnfields(result); column++) {
        const char *value = PQgetvalue(result, row, column);
        if (!*value && PQftype(result, column) == TYPE_TIMESTAMPTZ)
            value = "never";
        if (*value && PQftype(result, column) == TYPE_BOOLEAN)
            value = *value == 't' ? "yes" : "no";
        if (strcasestr(value, word))
            return true;
        AUTO_FREE char *shown = *value && is_digit(*word) && table_is_number(result, column)
                                    ? terminal_number(strtod(value, NULL))
                                    : NULL;
        if (shown && strstr(shown, word))
            return true;
    }
    return false;
}

static int compare(const void *one, const void *other, void *context)
{
    const struct order *order = context;
    const int rows[] = {*(const int *)one, *(const int *)other};
    const char *first = PQgetvalue(order->result, rows[0], order->column);
    const char *second = PQgetvalue(order->result, rows[1], order->column);
    if (!*first != !*second)
        return *first ? -1 : 1; /* blank cells come last either way */
    int sign = table_is_number(order->result, order->column)
                   ? (strtod(first, NULL) > strtod(second, NULL)) -
                         (strtod(first, NULL) < strtod(second, NULL))
                   : strverscmp(first, second);
    return sign ? (order->descends ? -sign : sign) : rows[0] - rows[1];
}

struct chosen choose_rows(const PGresult *result, int count, const struct choice *choice)
{
    AUTO(strings_release) struct strings words = {0};
    for (struct span rest = span_of(choice->words); rest.size;)
        strings_add(&words, span_take_until(&rest, ' '));
    strings_sort_unique(&words);
    struct chosen chosen = {must(calloc((size_t)count + 1, sizeof(int))), 0, 0};
    for (int row = 0; row < count; row++) {
        if (!matches(result, row, choice->match))
            continue;
        chosen.unsearched++;
        size_t found = 0;
        while (found < words.count && holds(result, row, words.items[found]))
            found++;
        if (found == words.count)
            chosen.rows[chosen.count++] = row;
    }
    struct order order = {result, choice->sort ? PQfnumber(result, choice->sort) : -1,
                          choice->descends};
    if (order.column >= 0)
        qsort_r(chosen.rows, (size_t)chosen.count, sizeof(int), compare, &order);
    return chosen;
}
