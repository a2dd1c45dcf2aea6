/* A set of ranks or pids, written as 0-4,6-7. Start from all zero. */
#pragma once

#include "linkstamp/base/memory.h"

struct range {
    uint32_t first;
    uint32_t last;
};

/* Its ranges are in order and apart only after numbers_sort. */
struct numbers {
    struct range *ranges;
    size_t count;
};

void numbers_add(struct numbers *numbers, uint32_t first, uint32_t last);
void numbers_add_all(struct numbers *numbers, const struct numbers *more);

/* False if the text is no such list. */
bool numbers_add_text(struct numbers *numbers, struct span text);

/* Returns how many numbers it holds. */
uint64_t numbers_sort(struct numbers *numbers);

/* For the caller to free. Past `size_max` bytes it ends in dots and the count. */
char *numbers_text(struct numbers *numbers, size_t size_max);

void numbers_release(struct numbers *numbers);
