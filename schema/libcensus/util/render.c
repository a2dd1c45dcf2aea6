#include "schema/libcensus/util/render.h"

#include <csv.h>
#include <string.h>

#include "linkstamp/base/json.h"
#include "linkstamp/base/memory.h"
#include "linkstamp/base/options.h"
#include "linkstamp/base/text.h"
#include "schema/libcensus/util/table.h"

enum {
    HEADER_ROW = -1
};

/* Empty for NULL. A time, which arrives in UTC, is given to the second in ISO 8601. */
static char *cell_text(const PGresult *result, int row, int column)
{
    if (row == HEADER_ROW)
        return must(strdup(PQfname(result, column)));
    struct span value = span_of(PQgetvalue(result, row, column));
    if (PQftype(result, column) == TYPE_BOOLEAN && value.size)
        return must(strdup(value.data[0] == 't' ? "true" : "false"));
    if (PQftype(result, column) != TYPE_TIMESTAMPTZ || value.size == 0)
        return span_to_string(value);
    struct span date = span_take_until(&value, ' ');
    return format("%.*sT%.*sZ", SPAN_ARGUMENTS(date),
                  SPAN_ARGUMENTS(span_head(value, SPAN("hh:mm:ss").size)));
}

/* The cell as a terminal shows it, and its count of characters. */
static char *visible_cell(const PGresult *result, int row, int column, int *width)
{
    AUTO_FREE char *text = cell_text(result, row, column);
    for (*width = 0; text[*width] >= ' ' && text[*width] <= '~';)
        ++*width;
    if (*width && !text[*width]) /* as nearly all are, and a stream for each would be slow */
        return TAKE(text);
    AUTO(buffer_release) struct buffer visible = {0};
    text_print_visible(buffer_open(&visible), *text ? span_of(text) : SPAN("-"));
    char *cell = buffer_take(&visible);
    *width = 0;
    for (const char *byte = cell; *byte; byte++)
        *width += (*byte & 0xc0) != 0x80;
    return cell;
}

static void render_table(FILE *stream, const PGresult *result)
{
    const int padded_width_max = 100; /* one long path must not push every row apart */
    int columns = PQnfields(result);
    AUTO_FREE int *widths = must(calloc((size_t)columns + 1, sizeof *widths));
    int width;
    for (int row = HEADER_ROW; row < PQntuples(result); row++) {
        for (int column = 0; column < columns; column++) {
            free(visible_cell(result, row, column, &width));
            if (width > widths[column] && width <= padded_width_max)
                widths[column] = width;
        }
    }
    for (int row = HEADER_ROW; row < PQntuples(result); row++) {
        for (int column = 0; column < columns; column++) {
            AUTO_FREE char *cell = visible_cell(result, row, column, &width);
            int padding = widths[column] > width ? widths[column] - width : 0;
            bool is_last = column + 1 == columns;
            int before = table_is_number(result, column) ? padding : 0;
            fprintf(stream, "%*s%s%*s%s", before, "", cell, is_last ? 0 : padding - before, "",
                    is_last ? "\n" : "  ");
        }
    }
}

static void print_csv_cell(FILE *stream, const char *text, bool is_text)
{
    /* A spreadsheet would take these for the start of a formula. */
    bool is_formula = is_text && *text && strchr("=+-@\t\r", *text);
    AUTO(buffer_release) struct buffer cell = {0};
    buffer_open(&cell);
    if (is_formula)
        fputc('\'', cell.stream);
    for (const char *byte = text; *byte; byte++) {
        bool is_control = (unsigned char)*byte < ' ' && !strchr("\t\n\r", *byte);
        if (is_control)
            text_print_visible(cell.stream, (struct span){byte, 1});
        else
            fputc(*byte, cell.stream);
    }
    struct span safe = buffer_span(&cell);
    if (is_formula || strpbrk(text, "\",;\n\r\t"))
        csv_fwrite(stream, safe.data, safe.size);
    else
        fputs(safe.data, stream);
}

static void render_csv(FILE *stream, const PGresult *result)
{
    for (int row = HEADER_ROW; row < PQntuples(result); row++) {
        for (int column = 0; column < PQnfields(result); column++) {
            AUTO_FREE char *text = cell_text(result, row, column);
            print_csv_cell(stream, text, !table_is_number(result, column));
            fputc(column + 1 == PQnfields(result) ? '\n' : ',', stream);
        }
    }
}

static json_t *cell_json(const PGresult *result, int row, int column)
{
    if (PQgetisnull(result, row, column))
        return json_null();
    AUTO_FREE char *text = cell_text(result, row, column);
    if (PQftype(result, column) == TYPE_BOOLEAN)
        return json_boolean(text[0] == 't');
    if (PQftype(result, column) == TYPE_DOUBLE)
        return json_real(strtod(text, NULL));
    return table_is_number(result, column) ? json_integer(strtoll(text, NULL, 10))
                                           : json_string(text);
}

static json_t *render_row(const PGresult *result, int row)
{
    json_t *object = must(json_object());
    for (int column = 0; column < PQnfields(result); column++)
        json_object_set_new(object, PQfname(result, column), cell_json(result, row, column));
    return object;
}

json_t *render_rows(const PGresult *result)
{
    json_t *rows = must(json_array());
    for (int row = 0; row < PQntuples(result); row++)
        json_array_append_new(rows, render_row(result, row));
    return rows;
}

static void render_json(FILE *stream, const PGresult *result)
{
    fputc('[', stream);
    for (int row = 0; row < PQntuples(result); row++) {
        json_auto_t *object = render_row(result, row);
        fputs(row ? ",\n" : "\n", stream);
        json_dumpf(object, stream, RENDER_JSON_FLAGS);
    }
    fputs(PQntuples(result) ? "\n]\n" : "]\n", stream);
}

renderer *render_choose(const char *name, struct error *error)
{
    static renderer *const renderers[] = {render_table, render_csv, render_json};
    size_t chosen;
    return cli_choose("format", name, CHOICES("table", "csv", "json"), &chosen, error)
               ? renderers[chosen]
               : NULL;
}
