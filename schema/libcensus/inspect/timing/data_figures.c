#include "schema/libcensus/inspect/timing/data_figures.h"

#include "linkstamp/base/digest.h"
#include "linkstamp/base/json.h"
#include "schema/libcensus/util/map.h"
#include "schema/libcensus/util/table.h"

struct row {
    const json_t *first; /* the entry of a report that names it */
    uint64_t samples;
    uint64_t bytes;
};

static void add_entry(struct map *rows, const json_t *entry)
{
    json_int_t line = json_number_in(entry, "line");
    struct digest key =
        DIGEST(json_member(entry, "kind"), json_member(entry, "name"),
               json_member(entry, "library"), json_member(entry, "file"), BYTES_OF(line));
    bool is_new;
    struct row *row = map_get(rows, BYTES_OF(key), sizeof *row, &is_new);
    uint64_t bytes = (uint64_t)json_number_in(entry, "bytes");
    row->first = entry;
    row->samples += (uint64_t)json_number_in(entry, "samples");
    row->bytes = bytes > row->bytes ? bytes : row->bytes;
}

static int compare_rows(const void *left, const void *right)
{
    const struct row *a = *(void *const *)left;
    const struct row *b = *(void *const *)right;
    if (a->samples != b->samples)
        return a->samples > b->samples ? -1 : 1;
    return span_compare(json_member(a->first, "name"), json_member(b->first, "name"));
}

PGresult *data_figures_tabulate(const json_t *plan, const json_t *processes, bool is_for_people)
{
    static const struct table_column columns[] = {
        {"events", TYPE_BIGINT}, {"percent", TYPE_DOUBLE}, {"bytes", TYPE_BIGINT},
        {"kind", TYPE_TEXT},     {"name", TYPE_TEXT},      {"file", TYPE_TEXT},
        {"line", TYPE_BIGINT},   {"library", TYPE_TEXT},
    };
    AUTO(map_release) struct map rows = {0};
    double samples = 0;
    for (size_t i = 0; i < json_array_size(processes); i++) {
        size_t place;
        const json_t *entry;
        json_array_foreach (json_object_get(json_array_get(processes, i), "data"), place, entry) {
            add_entry(&rows, entry);
            samples += json_real_in(entry, "samples");
        }
    }
    if (rows.count)
        qsort(rows.values, rows.count, sizeof *rows.values, compare_rows);
    uint64_t period = (uint64_t)json_number_in(json_object_get(plan, "data"), "period");
    PGresult *table = table_new(columns, COUNT_OF(columns));
    for (size_t i = 0; i < rows.count; i++) {
        const struct row *row = rows.values[i];
        struct span library = json_member(row->first, "library");
        struct table_row cells = table_add_row(table);
        table_count(&cells, row->samples * period);
        table_decimal(&cells, 100 * (double)row->samples / samples, 2);
        table_count_unless_zero(&cells, row->bytes);
        table_utf8(&cells, json_member(row->first, "kind"));
        table_utf8(&cells, json_member(row->first, "name"));
        table_utf8(&cells, json_member(row->first, "file"));
        table_count_unless_zero(&cells, (uint64_t)json_number_in(row->first, "line"));
        table_utf8(&cells, is_for_people ? span_basename(library) : library);
    }
    return table;
}
