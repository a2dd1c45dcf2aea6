/* The accounts' fields of science, from a spreadsheet's CSV. */
#include <string.h>

#include "linkstamp/base/typed.h"
#include "schema/libcensus/catalog/lists.h"
#include "schema/libcensus/db/row.h"
#include "schema/libcensus/util/csv.h"
#include "schema/libcensus/util/map.h"

#define SEPARATORS ",;\t|"

enum {
    HEADER_ROWS_MAX = 20, /* with the titles above it */
    ACCOUNT_SIZE_MAX = 256,
};

/* Headings in lower case, without what is no letter. The best stands first. */
static const char *const account_headings[] = {
    "account",   "accountname", "accountid", "slurmaccount", "accounts",
    "projectid", "projectcode", "project",   "allocation",   NULL};
static const char *const field_headings[] = {
    "field",  "fieldofscience", "sciencefield", "researchfield", "fos", "discipline",
    "domain", "sciencedomain",  "researcharea", "science",       NULL};

struct layout {
    char separator;
    size_t account;
    size_t field;
    size_t columns;
    struct span body;
};

static bool is_heading(const char *cell, const char *heading)
{
    for (; *cell; cell++) {
        char letter = to_lower(*cell);
        if (letter >= 'a' && letter <= 'z' && letter != *heading++)
            return false;
    }
    return !*heading;
}

static bool find_column(const struct strings *cells, const char *const *headings, size_t *column)
{
    for (; *headings; headings++)
        for (*column = 0; *column < cells->count; ++*column)
            if (is_heading(cells->items[*column], *headings))
                return true;
    return false;
}

static bool find_header(struct span text, struct layout *layout)
{
    for (unsigned line = 0; line < HEADER_ROWS_MAX; line++, span_take_until(&text, '\n')) {
        for (const char *separator = SEPARATORS; *separator; separator++) {
            AUTO(strings_release) struct strings cells = {0};
            *layout = (struct layout){.separator = *separator, .body = text};
            csv_next_row(&layout->body, *separator, &cells);
            layout->columns = cells.count;
            if (find_column(&cells, account_headings, &layout->account) &&
                find_column(&cells, field_headings, &layout->field))
                return true;
        }
    }
    return false;
}

/* A spreadsheet keeps leading zeros by writing ="007". */
static struct span plain_value(const struct strings *cells, size_t column)
{
    struct span value = column < cells->count ? span_of(cells->items[column]) : NO_SPAN;
    bool is_formula =
        value.size > 2 && span_starts_with(value, SPAN("=\"")) && span_ends_with(value, SPAN("\""));
    return is_formula ? (struct span){value.data + 2, value.size - 3} : value;
}

static bool add_row(const struct layout *layout, const struct strings *cells, struct map *seen,
                    FILE *rows, struct error *error)
{
    AUTO_FREE char *account = span_to_string(plain_value(cells, layout->account));
    AUTO_FREE char *field = span_to_string(plain_value(cells, layout->field));
    size_t ignored;
    if (*account && account[0] != '#' && cells->count <= layout->field &&
        strpbrk(account, SEPARATORS))
        return FAIL(error, "its cells are not separated by '%c', as the header's are",
                    layout->separator);
    if (!*account || !*field || account[0] == '#' ||
        (find_column(cells, account_headings, &ignored) &&
         find_column(cells, field_headings, &ignored)))
        return true;
    for (size_t extra = layout->columns; extra < cells->count; extra++)
        if (*cells->items[extra])
            return FAIL(error,
                        "it has more cells than the header; put quotes around text that holds '%c'",
                        layout->separator);
    if (strlen(account) > ACCOUNT_SIZE_MAX)
        return FAIL(error, "the account is over the limit of %d bytes", ACCOUNT_SIZE_MAX);
    for (char *byte = account; *byte; byte++)
        *byte = to_lower(*byte);
    bool is_new;
    struct digest *known = map_get(seen, span_of(account), sizeof *known, &is_new);
    struct digest given = DIGEST(span_of(field));
    if (!is_new && !span_equals(BYTES_OF(*known), BYTES_OF(given)))
        return FAIL(error, "the account '%s' has another field further up; give it one", account);
    if (!is_new)
        return true;
    *known = given;
    struct row row = {rows, false};
    row_bytes(&row, span_of(account));
    row_bytes(&row, span_of(field));
    row_end(&row);
    return true;
}

static unsigned line_number(const char *text, const char *at)
{
    unsigned number = 1;
    for (; text < at; text++)
        number += *text == '\n';
    return number;
}

bool accounts_read(const char *path, FILE *rows, struct error *error)
{
    AUTO_FREE char *text = typed_text_read(path, LIST_MEBIBYTES_MAX, error);
    struct layout layout;
    if (!text)
        return false;
    if (!find_header(span_of(text), &layout))
        return FAIL(error,
                    "%s has no header that names both columns; make its first line: account,field",
                    path);
    AUTO(map_release) struct map seen = {0};
    while (layout.body.size) {
        const char *start = layout.body.data;
        AUTO(strings_release) struct strings cells = {0};
        if (!csv_next_row(&layout.body, layout.separator, &cells))
            return FAIL(error,
                        "%s:%u: a quote is never closed, or text follows it; quote the whole cell, "
                        "and double each quote inside",
                        path, line_number(text, start));
        if (!add_row(&layout, &cells, &seen, rows, error))
            return FAIL(error, "%s:%u: %s", path, line_number(text, start), error->text);
    }
    return true;
}
