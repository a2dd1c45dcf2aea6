#include "schema/libcensus/inspect/stacks/numbers.h"

#include <inttypes.h>

void numbers_add(struct numbers *numbers, uint32_t first, uint32_t last)
{
    struct range *latest = numbers->count ? &numbers->ranges[numbers->count - 1] : NULL;
    if (!latest || first < latest->first || first > (uint64_t)latest->last + 1)
        *APPEND(numbers->ranges, numbers->count) = (struct range){first, last};
    else if (last > latest->last)
        latest->last = last;
}

void numbers_add_all(struct numbers *numbers, const struct numbers *more)
{
    for (size_t i = 0; i < more->count; i++)
        numbers_add(numbers, more->ranges[i].first, more->ranges[i].last);
}

bool numbers_add_text(struct numbers *numbers, struct span text)
{
    while (text.size) {
        struct span end = span_take_until(&text, ',');
        struct span start = span_take_until(&end, '-');
        uint64_t first;
        uint64_t last;
        if (!span_to_number(start, &first) || !span_to_number(end.size ? end : start, &last) ||
            last < first || last > INT32_MAX)
            return false;
        numbers_add(numbers, (uint32_t)first, (uint32_t)last);
    }
    return true;
}

static int compare_ranges(const void *a, const void *b)
{
    const struct range *one = a;
    const struct range *other = b;
    return (one->first > other->first) - (one->first < other->first);
}

uint64_t numbers_sort(struct numbers *numbers)
{
    if (!numbers->count)
        return 0;
    qsort(numbers->ranges, numbers->count, sizeof *numbers->ranges, compare_ranges);
    struct numbers joined = {0};
    numbers_add_all(&joined, numbers);
    free(numbers->ranges);
    *numbers = joined;
    uint64_t count = 0;
    for (size_t i = 0; i < numbers->count; i++)
        count += (uint64_t)numbers->ranges[i].last - numbers->ranges[i].first + 1;
    return count;
}

char *numbers_text(struct numbers *numbers, size_t size_max)
{
    uint64_t count = numbers_sort(numbers);
    AUTO(buffer_release) struct buffer text = {0};
    FILE *stream = buffer_open(&text);
    for (size_t i = 0; i < numbers->count; i++) {
        if ((size_t)ftell(stream) > size_max) {
            fprintf(stream, ",... (%" PRIu64 ")", count);
            break;
        }
        struct range range = numbers->ranges[i];
        fprintf(stream, "%s%" PRIu32, i ? "," : "", range.first);
        if (range.last > range.first)
            fprintf(stream, "-%" PRIu32, range.last);
    }
    return buffer_take(&text);
}

void numbers_release(struct numbers *numbers)
{
    free(numbers->ranges);
}
