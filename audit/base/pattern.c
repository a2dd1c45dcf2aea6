#include "audit/base/pattern.h"

#define NO_BREAK_SPACE SPAN("\xc2\xa0")
#define BYTE_ORDER_MARK SPAN("\xef\xbb\xbf")

static bool is_blank(char byte)
{
    return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

/* Printable ASCII but the blank. Nearly all bytes are, so each loop asks this first. */
static bool is_visible(char byte)
{
    return byte > ' ' && byte <= '~';
}

/* The size of the blank that `text` starts with, or 0. */
static size_t leading_blank(struct span text)
{
    if (is_blank(text.data[0]))
        return 1;
    if (span_starts_with(text, NO_BREAK_SPACE))
        return NO_BREAK_SPACE.size;
    return span_starts_with(text, BYTE_ORDER_MARK) ? BYTE_ORDER_MARK.size : 0;
}

static size_t trailing_blank(struct span text)
{
    if (is_blank(text.data[text.size - 1]))
        return 1;
    return span_ends_with(text, NO_BREAK_SPACE) ? NO_BREAK_SPACE.size : 0;
}

RARE static struct span trim_any_blanks(struct span text)
{
    size_t blank;
    while (text.size && !is_visible(text.data[0]) && (blank = leading_blank(text)))
        text = (struct span){text.data + blank, text.size - blank};
    while (text.size && !is_visible(text.data[text.size - 1]) && (blank = trailing_blank(text)))
        text.size -= blank;
    return text;
}

struct span pattern_trim(struct span text)
{
    while (text.size && text.data[0] == ' ')
        text = (struct span){text.data + 1, text.size - 1};
    while (text.size && text.data[text.size - 1] == ' ')
        text.size--;
    bool is_done = !text.size || (is_visible(text.data[0]) && is_visible(text.data[text.size - 1]));
    return is_done ? text : trim_any_blanks(text);
}

/* The size of the separator at this position of a list, or 0. */
static inline size_t separator_at(struct span list, size_t at)
{
    if (is_visible(list.data[at]))
        return list.data[at] == ',';
    return list.data[at] == ' ' ? 1 : leading_blank(span_skip(list, at));
}

bool pattern_next(struct span *list, struct span *item)
{
    struct span rest = *list;
    size_t start = 0;
    for (size_t size; start < rest.size && (size = separator_at(rest, start));)
        start += size;
    if (start == rest.size)
        return false;
    char first = rest.data[start];
    if (first == '"' || first == '\'') {
        *list = span_skip(rest, start + 1);
        *item = span_take_until(list, first);
        return true;
    }
    size_t end = start + 1;
    while (end < rest.size && ((signed char)rest.data[end] > ',' || !separator_at(rest, end)))
        end++;
    *item = (struct span){rest.data + start, end - start};
    *list = (struct span){rest.data + end, rest.size - end};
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
