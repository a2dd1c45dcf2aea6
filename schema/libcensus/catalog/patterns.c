/* The site's own patterns for paths, turned into PostgreSQL's regular expressions. */
#include <string.h>

#include "audit/base/pattern.h"
#include "linkstamp/base/path.h"
#include "linkstamp/base/typed.h"
#include "schema/libcensus/catalog/lists.h"
#include "schema/libcensus/db/row.h"

enum {
    PATTERNS_MAX = 1000,
    PATTERN_SIZE_MAX = 1000,
    WILDCARDS_MAX = 8,
    FIRST_GROUP = 2, /* the one before it is the whole prefix */
};

struct groups {
    unsigned count;
    unsigned package;
    unsigned version;
};

static const char *put_placeholder(FILE *expression, struct span name, struct groups *groups)
{
    AUTO_FREE char *word = span_to_string(pattern_trim(name));
    bool is_package = strcasecmp(word, "package") == 0 || strcasecmp(word, "name") == 0;
    if (!is_package && strcasecmp(word, "version") != 0)
        return "only {package} and {version} may stand in braces";
    unsigned *group = is_package ? &groups->package : &groups->version;
    fputs(*group ? "[^/]+" : "([^/]+)", expression);
    if (!*group)
        *group = FIRST_GROUP + groups->count++;
    return NULL;
}

static const char *put_expression(FILE *expression, struct span pattern, struct groups *groups)
{
    fputs("^(", expression);
    for (unsigned wildcards = 0; pattern.size;) {
        char byte = pattern.data[0];
        pattern = span_skip(pattern, 1);
        wildcards += byte == '*' || byte == '{';
        if (wildcards > WILDCARDS_MAX)
            return "a pattern may hold at most 8 of *, {package} and {version}";
        if (byte == '}' || (byte == '{' && span_index(pattern, '}') == pattern.size))
            return "its braces do not pair up";
        const char *mistake =
            byte == '{' ? put_placeholder(expression, span_take_until(&pattern, '}'), groups)
                        : NULL;
        if (mistake)
            return mistake;
        /*
         * In {package}-{version} both may hold hyphens, and the version starts at the first
         * number.
         */
        if (byte == '-' && span_starts_with(pattern, SPAN("{v")))
            fputs("(?<!-v?[0-9][^/]*)-(?=v?[0-9])", expression);
        else if (byte == '*')
            fputs("[^/]*", expression);
        else if (byte != '{')
            fprintf(expression, "%s%c", strchr("\\^$.[]|()?+", byte) ? "\\" : "", byte);
    }
    fputs(")(?:/|$)", expression);
    return NULL;
}

static struct span unquoted(struct span text)
{
    text = pattern_trim(text);
    bool is_quoted =
        text.size > 1 && strchr("\"'", text.data[0]) && text.data[text.size - 1] == text.data[0];
    return is_quoted ? (struct span){text.data + 1, text.size - 2} : text;
}

static void write_group(struct row *row, unsigned group)
{
    if (group)
        row_number(row, group);
    else
        row_null(row);
}

static const char *write_pattern(FILE *rows, unsigned place, struct span line)
{
    struct span folder = unquoted(span_take_until(&line, '='));
    struct span version = unquoted(line);
    struct span package = pattern_trim(span_take_until(&version, '/'));
    if (!span_starts_with(folder, SPAN("/")))
        return "a pattern is an absolute path, as in /opt/apps/{package}/{version}";
    if (span_contains(folder, SPAN("**")) || span_contains(folder, SPAN("[")) ||
        span_contains(folder, SPAN("->")))
        return "a pattern knows only *, {package}, {version} and '= name/version'";
    if (folder.size > PATTERN_SIZE_MAX)
        return "a pattern may be at most 1000 bytes long";
    AUTO_FREE char *normal = path_normalize(folder, NO_SPAN);
    AUTO(buffer_release) struct buffer expression = {0};
    struct groups groups = {0};
    const char *mistake = put_expression(buffer_open(&expression), span_of(normal), &groups);
    if (mistake)
        return mistake;
    if (!groups.package == !package.size)
        return "name the package once: by {package} in the path, or after it as in '= "
               "matlab/2024a'";
    struct row row = {rows, false};
    row_number(&row, place);
    row_text(&row, buffer_span(&expression).data);
    write_group(&row, groups.package);
    write_group(&row, groups.version);
    row_bytes(&row, package);
    row_bytes(&row, pattern_trim(version));
    row_end(&row);
    return NULL;
}

bool patterns_read(const char *path, FILE *rows, struct error *error)
{
    AUTO_FREE char *text = typed_text_read(path, LIST_MEBIBYTES_MAX, error);
    struct span rest = span_of(text);
    for (unsigned number = 1, count = 0; rest.size; number++) {
        struct span line = typed_next_line(&rest);
        const char *mistake = line.size ? write_pattern(rows, count++, line) : NULL;
        if (count > PATTERNS_MAX)
            mistake = "the file is past its limit of 1000 patterns";
        if (mistake)
            return FAIL(error, "%s:%u: %s", path, number, mistake);
    }
    return text != NULL;
}
