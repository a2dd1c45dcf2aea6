/*
 * The site's changes to the built-in conventions, which schema/sql/catalog/conventions.sql
 * lists.
 */
#include "audit/base/pattern.h"
#include "linkstamp/base/typed.h"
#include "schema/libcensus/catalog/lists.h"
#include "schema/libcensus/db/row.h"

enum {
    PATTERNS_MAX = 1000,
    PATTERN_SIZE_MAX = 200,
};

/* NULL, or what is wrong with the line. `patterns` counts those of the whole file. */
static const char *write_line(FILE *rows, unsigned number, struct span line, size_t *patterns)
{
    if (span_index(line, '=') == line.size)
        return "write name = values, or name += values";
    struct span left = pattern_trim(span_take_until(&line, '='));
    bool is_addition = span_ends_with(left, SPAN("+"));
    AUTO_FREE char *name = span_to_string(pattern_trim(span_head(left, left.size - is_addition)));
    for (char *letter = name; *letter; letter++)
        *letter = *letter == '-' || *letter == ' ' ? '_' : to_lower(*letter);
    if (!*name)
        return "a name must stand before the =";

    AUTO(strings_release) struct strings items = {0};
    for (struct span item; pattern_next(&line, &item);) {
        if (++*patterns > PATTERNS_MAX || item.size > PATTERN_SIZE_MAX)
            return "the file may have 1000 patterns, of at most 200 bytes each";
        strings_add(&items, item);
    }
    struct row row = {rows, false};
    row_number(&row, number);
    row_bytes(&row, span_of(name));
    row_boolean(&row, is_addition);
    if (items.count)
        row_array(&row, &items);
    else
        row_text(&row, "{}");
    row_end(&row);
    return NULL;
}

bool conventions_read(const char *path, FILE *rows, struct error *error)
{
    AUTO_FREE char *text = typed_text_read(path, LIST_MEBIBYTES_MAX, error);
    if (!text)
        return false;
    struct span rest = span_of(text);
    size_t patterns = 0;
    for (unsigned number = 1; rest.size; number++) {
        struct span line = typed_next_line(&rest);
        const char *mistake = line.size ? write_line(rows, number, line, &patterns) : NULL;
        if (mistake)
            return FAIL(error, "%s:%u: %s", path, number, mistake);
    }
    return true;
}
