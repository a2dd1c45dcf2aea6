#include "schema/libcensus/db/families.h"

#include <string.h>

#include "schema/libcensus/db/row.h"
#include "schema/libcensus/db/steps.h"
#include "schema/sql/sql.h"

static char *for_like(const char *pattern)
{
    char *like = must(calloc(2 * strlen(pattern) + 1, 1));
    for (char *end = like; *pattern; pattern++) {
        if (*pattern == '_')
            *end++ = '\\';
        if (*pattern == '*')
            *end++ = '%';
        else if (*pattern == '?')
            *end++ = '_';
        else
            *end++ = *pattern;
    }
    return like;
}

bool db_store_families(PGconn *db, const struct families *families, bool is_built_in,
                       struct error *error)
{
    AUTO(buffer_release) struct buffer rows = {0};
    buffer_open(&rows);
    for (size_t i = 0; i < families->count; i++) {
        const struct family_rule *rule = &families->rules[i];
        bool is_wild = strpbrk(rule->pattern, "*?") != NULL;
        AUTO_FREE char *like = for_like(rule->pattern);
        if (!*like)
            continue;
        struct row row = {rows.stream, false};
        row_boolean(&row, is_built_in);
        row_number(&row, i);
        row_boolean(&row, is_wild);
        row_text(&row, is_wild ? like : rule->pattern);
        row_bytes(&row, span_of(rule->family));
        row_end(&row);
    }
    return db_execute(db, sql_clear_family_rules, DB_PARAMETERS(is_built_in ? "t" : "f"), error) &&
           db_copy(db, sql_copy_family_rule, buffer_span(&rows), error);
}

bool db_assign_families(PGconn *db, struct error *error)
{
    const struct step step = {.sql = sql_assign_families, .tables = "^function$"};
    return step_run(db, &step, error);
}
