#include "linkstamp/signatures/embedded.h"

#include <regex.h>
#include <string.h>

#include "audit/base/pattern.h"
#include "linkstamp/signatures/entries.h"

enum {
    VERSION_STRING_SIZE_MAX = 200,
    EXPRESSIONS_MAX = 4, /* of one library */
};

struct expression {
    regex_t compiled;
    bool is_proof;
};

struct known_library {
    struct span package;
    struct span stems;
    size_t first_signature;
    size_t end_signature;
    struct expression *expressions;
    size_t expression_count;

    /* Of the latest search. */
    bool is_passed_over;
    bool is_there;
    struct strings versions;
};

static const char table[] =
#include "linkstamp/signatures/libraries.h"
    ;

static void add_expression(struct known_library *library, const struct entry *entry)
{
    AUTO_FREE char *text = span_to_string(entry->value);
    struct expression *expression = &library->expressions[library->expression_count];
    expression->is_proof = span_equals(entry->key, SPAN("version"));
    if (library->expression_count < EXPRESSIONS_MAX &&
        regcomp(&expression->compiled, text, REG_EXTENDED) == 0)
        library->expression_count++;
}

static void read_table(struct embedded_search *search)
{
    struct span text = span_of(table);
    for (struct entry entry = {0}; entry_next(&text, &entry);) {
        if (!entry.key.size)
            *APPEND(search->libraries, search->library_count) = (struct known_library){
                .package = entry.title,
                .first_signature = search->signatures.count,
                .expressions = must(calloc(EXPRESSIONS_MAX + 1, sizeof(struct expression)))};
        if (!search->libraries)
            continue;
        struct known_library *library = &search->libraries[search->library_count - 1];
        if (span_equals(entry.key, SPAN("library")))
            library->stems = entry.value;
        else if (span_equals(entry.key, SPAN("string")))
            signatures_add(&search->signatures, entry.value, false);
        else if (entry.key.size)
            add_expression(library, &entry);
        library->end_signature = search->signatures.count;
    }
}

/* A wheel's copy has a hash after a hyphen. */
static bool has_file_among(const struct known_library *library, const struct strings *paths)
{
    for (size_t i = 0; i < paths->count; i++) {
        struct span name = span_basename(span_of(paths->items[i]));
        struct span stem = span_take_until(&name, '.');
        if (pattern_list_matches(library->stems, stem) ||
            pattern_list_matches(library->stems, span_take_until(&stem, '-')))
            return true;
    }
    return false;
}

static void try_string(struct known_library *library, const char *string)
{
    for (size_t i = 0; !library->is_passed_over && i < library->expression_count; i++) {
        const struct expression *expression = &library->expressions[i];
        regmatch_t groups[2];
        if (!(library->is_there || expression->is_proof) ||
            regexec(&expression->compiled, string, 0, NULL, 0) !=
                0 || /* far quicker without groups */
            regexec(&expression->compiled, string, COUNT_OF(groups), groups, 0) != 0)
            continue;
        library->is_there = true;
        strings_add(&library->versions, (struct span){string + groups[1].rm_so,
                                                      (size_t)(groups[1].rm_eo - groups[1].rm_so)});
    }
}

static bool is_printable(char byte)
{
    return byte >= ' ' && byte <= '~';
}

/* Tries each run of printable bytes that has a dot between two digits. */
static void try_section(struct embedded_search *search, struct span bytes)
{
    const size_t shortest = SPAN("1.2.3").size;
    for (size_t at = 1; at + 1 < bytes.size; at++) {
        at += span_index(span_skip(bytes, at), '.');
        if (at + 1 >= bytes.size || !is_digit(bytes.data[at - 1]) || !is_digit(bytes.data[at + 1]))
            continue;
        size_t start = at;
        while (start > 0 && is_printable(bytes.data[start - 1]))
            start--;
        while (at < bytes.size && is_printable(bytes.data[at]))
            at++;
        char string[VERSION_STRING_SIZE_MAX + 1];
        *span_copy(string, span_head((struct span){bytes.data + start, at - start},
                                     VERSION_STRING_SIZE_MAX)) = '\0';
        for (size_t i = 0; at - start >= shortest && i < search->library_count; i++)
            try_string(&search->libraries[i], string);
    }
}

static void forget_finds(struct embedded_search *search)
{
    for (size_t i = 0; i < search->library_count; i++) {
        strings_release(&search->libraries[i].versions);
        search->libraries[i].versions = (struct strings){0};
    }
    free(TAKE(search->found));
    search->count = 0;
}

void embedded_find(struct embedded_search *search, const struct binary *binary,
                   const struct strings *known)
{
    if (!search->libraries)
        read_table(search);
    forget_finds(search);
    AUTO(strings_release) struct strings names = {0};
    strings_add(&names, span_of(binary->path));
    binary_dynamic_strings(binary, DT_SONAME, &names);
    binary_dynamic_strings(binary, DT_NEEDED, &names);
    signatures_find(&search->signatures, binary);
    for (size_t i = 0; i < search->library_count; i++) {
        struct known_library *library = &search->libraries[i];
        library->is_passed_over = has_file_among(library, &names) || has_file_among(library, known);
        library->is_there = false;
        for (size_t j = library->first_signature; j < library->end_signature; j++)
            library->is_there |= search->signatures.items[j].is_found;
    }
    struct span bytes;
    for (size_t cursor = 0; signatures_next_strings(binary, &cursor, &bytes);)
        try_section(search, bytes);
    for (size_t i = 0; i < search->library_count; i++) {
        struct known_library *library = &search->libraries[i];
        struct span stems = library->stems;
        strings_sort_unique(&library->versions);
        if (library->is_there && !library->is_passed_over)
            *APPEND(search->found, search->count) =
                (struct embedded){library->package, span_take_until(&stems, ' '),
                                  library->versions.count == 1 ? library->versions.items[0] : NULL};
    }
}

bool embedded_is_known(struct span package)
{
    AUTO_FREE char *title = format("\n[%.*s]\n", SPAN_ARGUMENTS(package));
    return strstr(table, title);
}

void embedded_search_release(struct embedded_search *search)
{
    forget_finds(search);
    for (size_t i = 0; i < search->library_count; i++) {
        for (size_t j = 0; j < search->libraries[i].expression_count; j++)
            regfree(&search->libraries[i].expressions[j].compiled);
        free(search->libraries[i].expressions);
    }
    free(search->libraries);
    signatures_release(&search->signatures);
}
