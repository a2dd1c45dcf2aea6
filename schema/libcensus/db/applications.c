#include "schema/libcensus/db/applications.h"

#include <string.h>

#include "audit/base/pattern.h"
#include "linkstamp/base/typed.h"
#include "linkstamp/signatures/entries.h"
#include "linkstamp/signatures/signatures.h"
#include "schema/libcensus/db/row.h"
#include "schema/sql/sql.h"

#define PATTERN_KEYS "package site_package library name"

enum {
    VALUE_SIZE_MAX = 200,
    PREFIX_SIZE_MIN = 3, /* before a star */
    RULES_MAX = 20000,
    MEBIBYTES_MAX = 16,
};

struct table {
    FILE *rows;
    bool is_built_in;
    size_t count;
};

static void write_rule(struct table *table, struct span application, const char *key,
                       struct span value)
{
    bool is_symbol = strcmp(key, "symbol") == 0;
    bool is_signature = is_symbol || strcmp(key, "string") == 0;
    struct row row = {table->rows, false};
    row_number(&row, ++table->count);
    row_bytes(&row, application);
    row_text(&row, key);
    row_bytes(&row, value);
    row_id(&row, is_signature ? signature_id(value, is_symbol) : (struct digest){{0}});
    if (table->is_built_in)
        row_boolean(&row, false);
    row_end(&row);
}

static bool check_item(const char *key, struct span item, struct error *error)
{
    size_t star = span_index(item, '*');
    AUTO_FREE char *text = span_to_string(item);
    if (strcmp(key, "build_id") == 0)
        return (item.size && item.size % 2 == 0 && !text[strspn(text, "0123456789abcdefABCDEF")]) ||
               FAIL(error, "'%s' is no build-id; 'readelf -n' shows that", text);
    if (strcmp(key, "library") == 0 &&
        (!span_starts_with(item, SPAN("lib")) || star <= SPAN("lib").size))
        return FAIL(error, "'%s' must be the name of a library's file, such as libgromacs", text);
    if (!item.size || strpbrk(text, "/?") ||
        (star < item.size && (star < PREFIX_SIZE_MIN || star + 1 < item.size)))
        return FAIL(
            error,
            "'%s' must be a name without a directory, or at least %d of its first bytes and a *",
            text, PREFIX_SIZE_MIN);
    return true;
}

static bool add_list(struct table *table, struct span application, const char *key,
                     struct span list, struct error *error)
{
    for (struct span item; pattern_next(&list, &item);) {
        if (item.size > VALUE_SIZE_MAX)
            return FAIL(error, "a name is over the limit of %d bytes", VALUE_SIZE_MAX);
        if (!check_item(key, item, error))
            return false;
        write_rule(table, application, key, item);
    }
    return true;
}

static char *in_lower_case(struct span text)
{
    char *lower = span_to_string(text);
    for (char *byte = lower; *byte; byte++)
        *byte = to_lower(*byte);
    return lower;
}

static bool add_entry(struct table *table, const struct entry *entry, struct error *error)
{
    AUTO_FREE char *key = in_lower_case(span_head(entry->key, VALUE_SIZE_MAX));
    for (char *byte = key; (byte = strchr(byte, '-'));)
        *byte = '_';
    bool is_signature = pattern_list_matches(SPAN("string symbol"), span_of(key));
    struct span rest = entry->value;
    struct span value = is_signature ? rest : typed_next_line(&rest); /* without a comment */
    if (pattern_list_matches(SPAN(PATTERN_KEYS " build_id"), span_of(key)))
        return add_list(table, entry->title, key, value, error);
    AUTO_FREE char *word = in_lower_case(value);
    if (is_signature && (value.size < SIGNATURE_SIZE_MIN || value.size > SIGNATURE_SIZE_MAX))
        return FAIL(error, "a %s must have from %d to %d bytes", key, SIGNATURE_SIZE_MIN,
                    SIGNATURE_SIZE_MAX);
    if (strcmp(key, "role") == 0 &&
        !pattern_list_matches(SPAN("application framework foundation"), span_of(word)))
        return FAIL(error, "a role is application, framework or foundation");
    if (!is_signature && !pattern_list_matches(SPAN("field role tested"), span_of(key)))
        return FAIL(error, "write KEY = VALUE, with one of: " PATTERN_KEYS
                           " build_id symbol string field role tested");
    if (value.size)
        write_rule(table, entry->title, key,
                   strcmp(key, "role") == 0 ? span_of(word) : span_head(value, VALUE_SIZE_MAX));
    return true;
}

static bool add_table(struct table *table, const char *path, struct span text, struct error *error)
{
    for (struct entry entry = {0}; entry_next(&text, &entry);) {
        if (!entry.title.size || entry.title.size > VALUE_SIZE_MAX)
            return FAIL(error, "%s:%u: start each application with its name, as in [GROMACS]", path,
                        entry.line);
        if (entry.key.size && !add_entry(table, &entry, error))
            return FAIL(error, "%s:%u: %s", path, entry.line, error->text);
        if (table->count > RULES_MAX)
            return FAIL(error, "%s is over the limit of %d rules", path, RULES_MAX);
    }
    return true;
}

bool applications_read(const char *path, FILE *rows, struct error *error)
{
    AUTO_FREE char *text = typed_text_read(path, MEBIBYTES_MAX, error);
    return text && add_table(&(struct table){.rows = rows}, path, span_of(text), error);
}

bool applications_store_built_in(PGconn *db, struct error *error)
{
    AUTO(buffer_release) struct buffer rows = {0};
    struct table table = {.rows = buffer_open(&rows), .is_built_in = true};
    return add_table(&table, "applications.txt", span_of(built_in_applications), error) &&
           db_execute(db, sql_clear_built_in_application_rules, NULL, error) &&
           db_copy(db, sql_copy_built_in_application_rule, buffer_span(&rows), error);
}
