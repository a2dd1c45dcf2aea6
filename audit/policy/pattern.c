#include "audit/policy/pattern.h"

#define NO_BREAK_SPACE SPAN("\xc2\xa0")
#define BYTE_ORDER_MARK SPAN("\xef\xbb\xbf")

static bool is_blank(char byte)
{
    return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

/* The size of the blank that `text` starts with, or 0. */
static size_t leading_blank(struct span text)
{
    if (text.size == 0)
        return 0;
    if ((unsigned char)text.data[0] <= '~')
        return is_blank(text.data[0]);
    if (span_starts_with(text, NO_BREAK_SPACE))
        return NO_BREAK_SPACE.size;
    return span_starts_with(text, BYTE_ORDER_MARK) ? BYTE_ORDER_MARK.size : 0;
}

/* Printable ASCII after the comma: most bytes, and never part of a blank or a separator. */
static bool is_plain(char byte)
{
    return byte > ',' && byte <= '~';
}

struct span pattern_trim(struct span text)
{
    for (size_t blank; (blank = leading_blank(text));)
        text = span_skip(text, blank);
    for (;;) {
        if (text.size == 0 || is_plain(text.data[text.size - 1]))
            return text;
        if (is_blank(text.data[text.size - 1]))
            text.size--;
        else if (span_ends_with(text, NO_BREAK_SPACE))
            text.size -= NO_BREAK_SPACE.size;
        else
            return text;
    }
}

static size_t leading_separator(struct span text)
{
    return text.size && text.data[0] == ',' ? 1 : leading_blank(text);
}

bool pattern_next(struct span *list, struct span *item)
{
    for (size_t separator; (separator = leading_separator(*list));)
        *list = span_skip(*list, separator);
    if (list->size == 0)
        return false;
    char first = list->data[0];
    if (first == '"' || first == '\'') {
        *list = span_skip(*list, 1);
        *item = span_take_until(list, first);
        return true;
    }
    size_t size = 1;
    while (size < list->size &&
           (is_plain(list->data[size]) || !leading_separator(span_skip(*list, size))))
        size++;
    *item = span_head(*list, size);
    *list = span_skip(*list, size);
    return true;
}

bool pattern_matches(struct span pattern, struct span text)
{
    size_t in_pattern = 0;
    size_t in_text = 0;
    size_t after_star = 0; /* 0 until a star was seen */
    size_t star_end = 0;   /* where in the text that star's match ends so far */
    while (in_text < text.size) {
        bool more = in_pattern < pattern.size;
        if (more && pattern.data[in_pattern] == '*') {
            after_star = ++in_pattern;
            star_end = in_text;
        } else if (more && (pattern.data[in_pattern] == '?' ||
                            pattern.data[in_pattern] == text.data[in_text])) {
            in_pattern++;
            in_text++;
        } else if (after_star) {
            in_pattern = after_star;
            in_text = ++star_end;
        } else {
            return false;
        }
    }
    while (in_pattern < pattern.size && pattern.data[in_pattern] == '*')
        in_pattern++;
    return in_pattern == pattern.size;
}

bool pattern_list_matches(struct span list, struct span text)
{
    for (struct span pattern; pattern_next(&list, &pattern);)
        if (pattern_matches(pattern, text))
            return true;
    return false;
}
