#include "schema/libcensus/util/csv.h"

#include "audit/base/pattern.h"

static struct span skip_spaces(struct span text)
{
    while (span_starts_with(text, SPAN(" ")))
        text = span_skip(text, 1);
    return text;
}

/* `text` starts at the opening quote. */
static bool take_quoted(struct span *text, struct strings *cells)
{
    AUTO(buffer_release) struct buffer cell = {0};
    FILE *stream = buffer_open(&cell);
    for (*text = span_skip(*text, 1); span_index(*text, '"') < text->size;) {
        struct span part = span_take_until(text, '"');
        fwrite(part.data, 1, part.size, stream);
        if (!span_starts_with(*text, SPAN("\""))) {
            strings_add(cells, pattern_trim(buffer_span(&cell)));
            return true;
        }
        fputc('"', stream);
        *text = span_skip(*text, 1);
    }
    *text = NO_SPAN;
    return false;
}

bool csv_next_row(struct span *text, char separator, struct strings *cells)
{
    for (bool goes_on = true; goes_on;) {
        *text = skip_spaces(*text);
        bool is_quoted = span_starts_with(*text, SPAN("\""));
        if (is_quoted && !take_quoted(text, cells))
            return false;
        size_t size = span_index_any(*text, separator, '\n', '\n', '\n');
        if (!is_quoted)
            strings_add(cells, pattern_trim(span_head(*text, size)));
        goes_on = size < text->size && text->data[size] == separator;
        *text = span_skip(*text, size + 1);
    }
    return true;
}
