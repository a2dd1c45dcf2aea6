/* Allocation and clean-up, for the programs that have libc. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "audit/base/span.h"

#define AUTO(release) __attribute__((cleanup(release)))
#define AUTO_FREE AUTO(release_memory)
#define AUTO_CLOSE AUTO(release_descriptor)

/* Hands an AUTO pointer over to someone else. */
#define TAKE(pointer)                        \
    __extension__({                          \
        __typeof__(pointer) taken = pointer; \
        (pointer) = NULL;                    \
        taken;                               \
    })

/* Adds an element to a growing array, and gives its address. */
#define APPEND(array, count) \
    ((array) = grow_for_append(array, count, sizeof(__typeof__(*(array)))), &(array)[(count)++])

/* For printf's "%.*s". */
#define SPAN_ARGUMENTS(span) (int)(span).size, (span).data ? (span).data : ""

static inline void release_memory(void *pointer)
{
    free(*(void **)pointer);
}

static inline void release_descriptor(const int *fd)
{
    if (*fd >= 0)
        close(*fd);
}

/* Called when memory runs out, and must not return. By default the program ends with a message. */
extern void (*on_out_of_memory)(void);

/* Returns the result of an allocation, which is then never NULL. */
__attribute__((returns_nonnull)) void *must(void *allocated);

__attribute__((returns_nonnull)) void *grow_for_append(void *array, size_t count, size_t size);

__attribute__((format(printf, 1, 2), returns_nonnull)) char *format(const char *pattern, ...);

/* A NUL-terminated copy. */
__attribute__((returns_nonnull)) char *span_to_string(struct span span);

/* Like strcmp. */
int span_compare(struct span a, struct span b);

/* A list that owns its strings. `items` ends with NULL, once there is any. */
struct strings {
    char **items;
    size_t count;
};

void strings_add(struct strings *strings, struct span item);
bool strings_contain(const struct strings *strings, const char *item);
void strings_sort_unique(struct strings *strings);
bool strings_contain_sorted(const struct strings *sorted, const char *item);
void strings_release(struct strings *strings);

/* A stream that writes to memory. */
struct buffer {
    FILE *stream;
    char *data;
    size_t size;
};

/* The buffer must stay where it is until it is released. */
FILE *buffer_open(struct buffer *buffer);

/* What was written so far, with a NUL after it. */
struct span buffer_span(struct buffer *buffer);
char *buffer_take(struct buffer *buffer);
void buffer_release(struct buffer *buffer);
