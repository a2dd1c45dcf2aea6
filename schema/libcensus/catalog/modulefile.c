#include "schema/libcensus/catalog/modulefile.h"

#include "audit/base/pattern.h"

#define COMMANDS \
    SPAN("load always_load try_load depends_on prereq add always-load try-load depends-on")

/* Blanks, commas, brackets and quotes stand between words. */
static struct span next_word(struct span *line)
{
    const struct span separators = SPAN(" \t\r,(){}\"'");
    while (line->size && span_index(separators, line->data[0]) < separators.size)
        *line = span_skip(*line, 1);
    size_t size = 0;
    while (size < line->size && span_index(separators, line->data[size]) == separators.size)
        size++;
    struct span word = span_head(*line, size);
    *line = span_skip(*line, size);
    return word;
}

static bool is_computed(struct span arguments)
{
    return span_contains(arguments, SPAN("$")) || span_contains(arguments, SPAN("..")) ||
           span_contains(arguments, SPAN("pathJoin")) || span_contains(arguments, SPAN("["));
}

void modulefile_add_needs(struct installation *installation, struct span text)
{
    for (unsigned count = 0; text.size;) {
        struct span line = span_take_until(&text, '\n');
        line = span_head(line, span_index(line, '#'));
        line = span_head(line, span_search(line, SPAN("-- ")));
        struct span command = next_word(&line);
        if (span_equals(command, SPAN("module")))
            command = next_word(&line);
        if (!pattern_list_matches(COMMANDS, command) || is_computed(line))
            continue;
        for (struct span name; (name = next_word(&line)).size && count < NEEDS_MAX; count++)
            if (name.data[0] != '-' && name.size <= PACKAGE_NAME_SIZE_MAX)
                installation_add_need(installation, name);
    }
}
