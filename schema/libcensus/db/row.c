#include "schema/libcensus/db/row.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "audit/base/sys.h"
#include "audit/record/notes.h"
#include "linkstamp/base/memory.h"
#include "linkstamp/base/text.h"

static FILE *next_column(struct row *row)
{
    if (row->has_column)
        fputc('\t', row->stream);
    row->has_column = true;
    return row->stream;
}

void row_null(struct row *row)
{
    fputs("\\N", next_column(row));
}

void row_text(struct row *row, const char *text)
{
    static const char special[] = "\\\t\n\r";
    static const char escaped[] = "\\tnr";
    if (!text || !*text) {
        row_null(row);
        return;
    }
    FILE *stream = next_column(row);
    while (*text) {
        size_t plain = strcspn(text, special);
        fwrite(text, 1, plain, stream);
        text += plain;
        if (*text)
            fprintf(stream, "\\%c", escaped[strchr(special, *text++) - special]);
    }
}

void row_bytes(struct row *row, struct span bytes)
{
    AUTO_FREE char *text = text_from_bytes(bytes);
    row_text(row, text);
}

void row_array(struct row *row, const struct strings *items)
{
    AUTO(buffer_release) struct buffer array = {0};
    FILE *stream = buffer_open(&array);
    for (size_t i = 0; i < items->count; i++) {
        AUTO_FREE char *item = text_from_bytes(span_of(items->items[i]));
        if (!*item)
            continue;
        fputs(ftell(stream) ? ",\"" : "{\"", stream);
        for (const char *byte = item; *byte; byte++)
            fprintf(stream, "%s%c", *byte == '"' || *byte == '\\' ? "\\" : "", *byte);
        fputc('"', stream);
    }
    fputs(ftell(stream) ? "}" : "", stream);
    row_text(row, buffer_span(&array).data);
}

void row_bytea(struct row *row, struct span bytes)
{
    AUTO_FREE char *digits = text_hexadecimal(bytes);
    if (bytes.size)
        fprintf(next_column(row), "\\\\x%s", digits);
    else
        row_null(row);
}

void row_uuid(struct row *row, struct span id)
{
    AUTO_FREE char *digits = text_hexadecimal(id);
    row_text(row, stamp_id_is_filled(id) ? digits : NULL);
}

void row_id(struct row *row, struct digest id)
{
    row_uuid(row, BYTES_OF(id));
}

void row_number(struct row *row, uint64_t number)
{
    fprintf(next_column(row), "%" PRIu64, number < INT64_MAX ? number : INT64_MAX);
}

void row_number_if(struct row *row, bool is_known, uint64_t number)
{
    if (is_known)
        row_number(row, number);
    else
        row_null(row);
}

void row_real(struct row *row, double number)
{
    if (isnan(number))
        row_null(row);
    else
        fprintf(next_column(row), "%.15g", number);
}

void row_boolean(struct row *row, bool value)
{
    fputc(value ? 't' : 'f', next_column(row));
}

void row_time(struct row *row, uint64_t since_1970)
{
    AUTO_FREE char *text = text_time(since_1970);
    row_text(row, text);
}

void row_date(struct row *row, uint64_t since_1970)
{
    AUTO_FREE char *text = text_time(since_1970);
    text[strcspn(text, "T")] = '\0';
    row_text(row, text);
}

void row_seconds(struct row *row, uint64_t duration)
{
    fprintf(next_column(row), "%" PRIu64 ".%09" PRIu64, duration / NANOSECONDS_PER_SECOND,
            duration % NANOSECONDS_PER_SECOND);
}

void row_end(struct row *row)
{
    fputc('\n', row->stream);
    row->has_column = false;
}
