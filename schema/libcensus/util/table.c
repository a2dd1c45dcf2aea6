#include "schema/libcensus/util/table.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "linkstamp/base/memory.h"
#include "linkstamp/base/text.h"

PGresult *table_new(const struct table_column *columns, size_t count)
{
    PGresult *table = must(PQmakeEmptyPGresult(NULL, PGRES_TUPLES_OK));
    AUTO_FREE PGresAttDesc *described = must(calloc(count + 1, sizeof *described));
    for (size_t i = 0; i < count; i++)
        described[i] = (PGresAttDesc){.name = (char *)columns[i].name, .typid = columns[i].type};
    if (!PQsetResultAttrs(table, (int)count, described))
        on_out_of_memory();
    return table;
}

struct table_row table_add_row(PGresult *table)
{
    return (struct table_row){table, PQntuples(table), 0};
}

void table_text_as_it_is(struct table_row *row, const char *utf8)
{
    if (!PQsetvalue(row->table, row->number, row->next_column++, (char *)utf8,
                    utf8 ? (int)strlen(utf8) : -1))
        on_out_of_memory();
}

void table_text(struct table_row *row, struct span bytes)
{
    AUTO_FREE char *text = bytes.size ? text_from_bytes(bytes) : NULL;
    table_text_as_it_is(row, text);
}

void table_utf8(struct table_row *row, struct span utf8)
{
    AUTO_FREE char *text = utf8.size ? span_to_string(utf8) : NULL;
    table_text_as_it_is(row, text);
}

void table_count(struct table_row *row, uint64_t count)
{
    AUTO_FREE char *digits = format("%" PRIu64, count);
    table_text(row, span_of(digits));
}

void table_count_unless_zero(struct table_row *row, uint64_t count)
{
    if (count)
        table_count(row, count);
    else
        table_text(row, NO_SPAN);
}

void table_decimal(struct table_row *row, double number, int places)
{
    AUTO_FREE char *digits = format("%.*f", places, number);
    table_text(row, isnan(number) ? NO_SPAN : span_of(digits));
}

void table_real(struct table_row *row, double number)
{
    const double whole_from = 100;
    AUTO_FREE char *digits = format(fabs(number) < whole_from ? "%.3g" : "%.0f", number);
    table_text(row, isnan(number) ? NO_SPAN : span_of(digits));
}

static int place_in(struct selection selection, int index)
{
    return selection.places ? selection.places[index] : index;
}

PGresult *table_select(const PGresult *table, struct selection rows, struct selection columns)
{
    AUTO_FREE struct table_column *kept = must(calloc((size_t)columns.count + 1, sizeof *kept));
    for (int i = 0; i < columns.count; i++)
        kept[i] = (struct table_column){PQfname(table, place_in(columns, i)),
                                        PQftype(table, place_in(columns, i))};
    PGresult *selected = table_new(kept, (size_t)columns.count);
    for (int row = 0; row < rows.count; row++) {
        for (int column = 0; column < columns.count; column++) {
            int from_row = place_in(rows, row);
            int from_column = place_in(columns, column);
            int size = PQgetisnull(table, from_row, from_column)
                           ? -1
                           : PQgetlength(table, from_row, from_column);
            if (!PQsetvalue(selected, row, column, PQgetvalue(table, from_row, from_column), size))
                on_out_of_memory();
        }
    }
    return selected;
}

PGresult *table_without_empty_columns(PGresult *table)
{
    AUTO_FREE int *kept = must(calloc((size_t)PQnfields(table), sizeof *kept));
    int count = 0;
    for (int column = 0; column < PQnfields(table); column++) {
        bool has_value = false;
        for (int row = 0; row < PQntuples(table); row++)
            has_value |= !PQgetisnull(table, row, column);
        if (has_value)
            kept[count++] = column;
    }
    PGresult *selected = table_select(table, (struct selection){NULL, PQntuples(table)},
                                      (struct selection){kept, count});
    PQclear(table);
    return selected;
}

bool table_is_number(const PGresult *table, int column)
{
    Oid type = PQftype(table, column);
    return type == TYPE_BIGINT || type == TYPE_INTEGER || type == TYPE_DOUBLE;
}
