#include "schema/libcensus/notices/template.h"

#include <string.h>

#include "audit/base/pattern.h"
#include "linkstamp/base/typed.h"

enum {
    TEMPLATE_MEBIBYTES_MAX = 1,
    HEADER_VALUE_SIZE_MAX = 254,
};

static const char *const names[PLACEHOLDER_COUNT] = {"{address}", "{software}", "{user}",
                                                     "{programs}"};

/* The size of the word in braces at the start of the text; 0 if there is none. */
static size_t word_size(struct span text)
{
    size_t size = 1;
    while (size < text.size && to_lower(text.data[size]) >= 'a' && to_lower(text.data[size]) <= 'z')
        size++;
    return text.data[0] == '{' && size > 1 && size < text.size && text.data[size] == '}' ? size + 1
                                                                                         : 0;
}

static enum placeholder placeholder_at(struct span text)
{
    enum placeholder which = 0;
    while (which < PLACEHOLDER_COUNT &&
           strncasecmp(text.data, names[which], strlen(names[which])) != 0)
        which++;
    return which;
}

/* Takes the next line off the text, unless the headers end there. */
static bool next_header(struct span *text, struct span *line)
{
    *line = span_take_until(text, '\n');
    return pattern_trim(*line).size > 0;
}

static bool check_words(struct span line, bool is_header, struct error *error)
{
    for (; line.size; line = span_skip(line, 1)) {
        struct span word = span_head(line, word_size(line));
        if (word.size && placeholder_at(word) == PLACEHOLDER_COUNT)
            return FAIL(error,
                        "%.*s is unknown; there are {user}, {address}, {software} and {programs}",
                        SPAN_ARGUMENTS(word));
        if (word.size && is_header && placeholder_at(word) >= PLACEHOLDER_USER)
            return FAIL(error, "%.*s holds users' text, so it may stand only in the body",
                        SPAN_ARGUMENTS(word));
    }
    return true;
}

static bool check_header(struct span line, bool is_first, struct error *error)
{
    struct span name = span_head(line, span_index(line, ':'));
    bool is_continued = !is_first && (line.data[0] == ' ' || line.data[0] == '\t');
    if (!is_continued && (name.size == line.size || span_contains(name, SPAN(" "))))
        return FAIL(error,
                    "start with headers such as 'Subject: text', and end those with an empty line");
    return check_words(line, true, error);
}

char *template_read(const char *path, struct error *error)
{
    AUTO_FREE char *text = typed_text_read(path, TEMPLATE_MEBIBYTES_MAX, error);
    if (!text)
        return NULL;
    const char *start = text + strspn(text, " \t\n");
    unsigned first = 1;
    for (const char *byte = text; byte < start; byte++)
        first += *byte == '\n';
    struct span rest = span_of(start);
    bool is_in_headers = true;
    bool has_body = false;
    for (unsigned number = first; rest.size; number++) {
        struct span line;
        bool has_text = next_header(&rest, &line);
        is_in_headers &= has_text;
        has_body |= has_text && !is_in_headers;
        if (is_in_headers ? check_header(line, number == first, error)
                          : check_words(line, false, error))
            continue;
        error_set(error, false, "%s:%u: %s", path, number, error->text);
        return NULL;
    }
    if (!has_body)
        error_set(error, false, "%s has no body; put one after the headers and an empty line",
                  path);
    return has_body ? must(strdup(start)) : NULL;
}

static void put_in_header(FILE *mail, struct span value)
{
    for (size_t i = 0; i < value.size && i < HEADER_VALUE_SIZE_MAX; i++)
        fputc(value.data[i] >= ' ' && value.data[i] <= '~' ? value.data[i] : '?', mail);
    fputs(value.size > HEADER_VALUE_SIZE_MAX ? "..." : "", mail);
}

static void fill(FILE *mail, struct span text, const char *const *values, bool is_header)
{
    while (text.size) {
        enum placeholder which = placeholder_at(text);
        size_t size = which < PLACEHOLDER_COUNT ? word_size(text) : 0;
        if (!size)
            fputc(text.data[0], mail);
        else if (is_header)
            put_in_header(mail, span_of(values[which]));
        else
            fprintf(mail, "%.*s", SPAN_ARGUMENTS(span_of(values[which])));
        text = span_skip(text, size ? size : 1);
    }
}

static bool has_header(const char *template, const char *header)
{
    struct span rest = span_of(template);
    for (struct span line; next_header(&rest, &line);)
        if (line.data && strncasecmp(line.data, header, strcspn(header, ":") + 1) == 0)
            return true;
    return false;
}

void template_fill(FILE *mail, const char *template, const char *const values[PLACEHOLDER_COUNT])
{
    static const char *const usual[] = {"To: {address}\n", "MIME-Version: 1.0\n",
                                        "Content-Type: text/plain; charset=utf-8\n",
                                        "Content-Transfer-Encoding: 8bit\n"};
    struct span rest = span_of(template);
    for (struct span line; next_header(&rest, &line); fputc('\n', mail))
        fill(mail, line, values, true);
    for (size_t i = 0; i < COUNT_OF(usual); i++)
        if (!has_header(template, usual[i]))
            fill(mail, span_of(usual[i]), values, true);
    fputc('\n', mail);
    fill(mail, rest, values, false);
}
