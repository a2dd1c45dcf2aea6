#include "linkstamp/families/families.h"

#include <ctype.h>
#include <string.h>

#include "audit/base/pattern.h"
#include "linkstamp/base/typed.h"

#define WORD_BYTES "*?{},$."

enum {
    FILE_MEBIBYTES_MAX = 1,
    RULES_MAX = 100000,
    WILD_RULES_MAX = 1000,
    PATTERN_SIZE_MAX = 4096,
    BRACE_GROUPS_MAX = 16,
};

static const char built_in[] =
#include "linkstamp/families/built_in.h"
    ;

/* In lower case, and without what Fortran and 64-bit builds append. As family_key in SQL. */
static char *family_key(const char *name)
{
    struct span bare = span_of(name);
    while (span_ends_with(bare, SPAN("_")))
        bare.size--;
    bare.size -= span_ends_with(bare, SPAN("_64")) ? SPAN("_64").size : 0;
    char *key = span_to_string(bare);
    for (char *letter = key; *letter; letter++)
        *letter = to_lower(*letter);
    return key;
}

static void add_rule(struct families *families, const char *pattern, const char *family)
{
    char *key = family_key(pattern);
    *APPEND(families->rules, families->count) = (struct family_rule){key, family};
    uint64_t *number = strpbrk(key, "*?") ? NULL : name_table_add(&families->exact, span_of(key));
    if (!number)
        *APPEND(families->wild, families->wild_count) = families->count - 1;
    else if (!*number)
        *number = families->count;
}

static bool is_full(const struct families *families)
{
    return families->count > RULES_MAX || families->wild_count > WILD_RULES_MAX;
}

// NOLINTNEXTLINE(misc-no-recursion): bounded by BRACE_GROUPS_MAX
static void expand(struct families *families, const char *pattern, const char *family)
{
    const char *opening = strchr(pattern, '{');
    if (!opening) {
        add_rule(families, pattern, family);
        return;
    }
    const char *closing = strchr(opening, '}');
    for (const char *choice = opening + 1; choice <= closing && !is_full(families);) {
        size_t size = strcspn(choice, ",}");
        AUTO_FREE char *one =
            format("%.*s%.*s%s", (int)(opening - pattern), pattern, (int)size, choice, closing + 1);
        expand(families, one, family);
        choice += size + 1;
    }
}

/* Takes a pattern off a list, without the blanks in its braces. NULL, or what is wrong with it. */
static const char *take_pattern(struct span *list, char *pattern)
{
    size_t size = 0;
    int depth = 0;
    int groups = 0;
    for (; list->size; *list = span_skip(*list, 1)) {
        char byte = list->data[0];
        bool is_gap = isspace((unsigned char)byte) || byte == '"' || byte == '\'';
        if (!depth && (is_gap || byte == ',' || byte == ';')) {
            if (size)
                break;
        } else if (!is_gap) {
            depth += (byte == '{') - (byte == '}');
            groups += byte == '{';
            if (!isalnum((unsigned char)byte) && byte != '_' && !strchr(WORD_BYTES, byte))
                return "a pattern may hold only letters, digits, _, *, ? and {a,b}";
            if (size == PATTERN_SIZE_MAX || groups > BRACE_GROUPS_MAX)
                return "a pattern is too long; split it";
            if (depth < 0 || depth > 1)
                break;
            pattern[size++] = byte;
        }
    }
    pattern[size] = '\0';
    return depth ? "its braces do not pair up" : NULL;
}

static const char *add_line(struct families *families, struct span line)
{
    size_t colon = span_index_any(line, ':', '=', ':', '=');
    struct span name = pattern_trim(span_head(line, colon));
    struct span list = pattern_trim(span_skip(line, colon + 1));
    if (!name.size || !list.size)
        return "write a family, a colon and its functions, as in 'Solvers: solve_* factor'";
    strings_add(&families->names, name);
    while (list.size) {
        char pattern[PATTERN_SIZE_MAX + 1];
        const char *mistake = take_pattern(&list, pattern);
        if (mistake)
            return mistake;
        if (*pattern)
            expand(families, pattern, families->names.items[families->names.count - 1]);
        _Static_assert(RULES_MAX == 100000 && WILD_RULES_MAX == 1000, "the message names them");
        if (is_full(families))
            return "the table is past its limit of 100000 patterns, 1000 of them with * or ?";
    }
    return NULL;
}

static bool add_text(struct families *families, struct span text, const char *path,
                     struct error *error)
{
    for (unsigned number = 1; text.size; number++) {
        struct span line = typed_next_line(&text);
        const char *mistake = line.size ? add_line(families, line) : NULL;
        if (mistake)
            return FAIL(error, "%s:%u: %s", path, number, mistake);
    }
    return true;
}

bool families_add_file(struct families *families, const char *path, struct error *error)
{
    AUTO_FREE char *text = typed_text_read(path, FILE_MEBIBYTES_MAX, error);
    return text && add_text(families, span_of(text), path, error);
}

void families_add_built_in(struct families *families)
{
    add_text(families, span_of(built_in), "", &(struct error){0});
}

void families_release(struct families *families)
{
    for (size_t i = 0; i < families->count; i++)
        free(families->rules[i].pattern);
    free(families->rules);
    free(families->wild);
    strings_release(&families->names);
    name_table_release(&families->exact);
}

const char *families_find(const struct families *families, const char *function)
{
    AUTO_FREE char *key = family_key(function);
    const uint64_t *number = name_table_find(&families->exact, span_of(key));
    size_t first = number ? *number - 1 : families->count;
    for (size_t i = 0; i < families->wild_count && families->wild[i] < first; i++)
        if (pattern_matches(span_of(families->rules[families->wild[i]].pattern), span_of(key)))
            first = families->wild[i];
    return first < families->count ? families->rules[first].family : NULL;
}
