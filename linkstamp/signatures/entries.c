#include "linkstamp/signatures/entries.h"

#include "audit/base/pattern.h"

/* Quotes keep the blanks at its ends. */
static struct span unquoted(struct span value)
{
    bool is_quoted = value.size > 1 && (value.data[0] == '"' || value.data[0] == '\'') &&
                     value.data[value.size - 1] == value.data[0];
    return is_quoted ? (struct span){value.data + 1, value.size - 2} : value;
}

bool entry_next(struct span *text, struct entry *entry)
{
    while (text->size) {
        struct span line = pattern_trim(span_take_until(text, '\n'));
        entry->line++;
        if (!line.size || line.data[0] == '#' || line.data[0] == ';')
            continue;
        entry->key = entry->value = NO_SPAN;
        if (line.data[0] == '[' && span_contains(line, SPAN("]"))) {
            line = span_skip(line, 1);
            entry->title = pattern_trim(span_take_until(&line, ']'));
        } else {
            entry->key = pattern_trim(span_take_until(&line, '='));
            entry->key = entry->key.size ? entry->key : SPAN("=");
            entry->value = unquoted(pattern_trim(line));
        }
        return true;
    }
    return false;
}
