/* What every unit test needs. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "linkstamp/base/memory.h"

#define TEST(name) static void name(__attribute__((unused)) void **state)

#define assert_span(span, expected)                  \
    do {                                             \
        AUTO_FREE char *text = span_to_string(span); \
        assert_string_equal(text, expected);         \
    } while (0)

/* A seeded generator, so that a property test fails the same way each time. */
static inline uint32_t next_random(uint64_t *seed, uint32_t below)
{
    *seed = *seed * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (uint32_t)(*seed >> 33) % below;
}

/* Up to `most` of these pieces in a row, in memory of exactly that size; the caller frees it. */
static inline struct span random_text(uint64_t *seed, const char *const *pieces, size_t count,
                                      uint32_t most)
{
    AUTO(buffer_release) struct buffer text = {0};
    buffer_open(&text);
    for (uint32_t left = next_random(seed, most) + 1; left > 0; left--)
        fputs(pieces[next_random(seed, (uint32_t)count)], text.stream);
    struct span whole = buffer_span(&text);
    char *exact = must(malloc(whole.size));
    span_copy(exact, whole);
    return (struct span){exact, whole.size};
}
