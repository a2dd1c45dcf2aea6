/* Runs of bytes, and the few string operations that code without libc needs. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* For what few processes call. It is made small and set apart, so the rest touch fewer pages. */
#define RARE __attribute__((cold))

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* Bytes that someone else owns. They need not be text, nor end in NUL. */
struct span {
    const char *data;
    size_t size;
};

#define SPAN(literal) ((struct span){"" literal, sizeof(literal) - 1})
#define NO_SPAN ((struct span){NULL, 0})

enum {
    DECIMAL_DIGITS_MAX = 20
};

static inline struct span span_of(const char *text)
{
    size_t size = 0;
    while (text && text[size])
        size++;
    return (struct span){text, size};
}

/* The first `size` bytes, or all if there are fewer. */
static inline struct span span_head(struct span span, size_t size)
{
    return (struct span){span.data, size < span.size ? size : span.size};
}

/* All but the first `size` bytes. */
static inline struct span span_skip(struct span span, size_t size)
{
    size = size < span.size ? size : span.size;
    return size ? (struct span){span.data + size, span.size - size} : span;
}

static inline bool span_equals(struct span a, struct span b)
{
    if (a.size != b.size)
        return false;
    for (size_t i = 0; i < a.size; i++)
        if (a.data[i] != b.data[i])
            return false;
    return true;
}

static inline bool span_starts_with(struct span span, struct span prefix)
{
    return span_equals(span_head(span, prefix.size), prefix);
}

static inline bool span_ends_with(struct span span, struct span suffix)
{
    return span.size >= suffix.size &&
           span_equals(span_skip(span, span.size - suffix.size), suffix);
}

/* Sixteen bytes, compared at once where the processor can. */
typedef signed char byte_block __attribute__((vector_size(16), aligned(1), may_alias));

static inline size_t lowest_set_byte(uint64_t word)
{
    uint32_t low = (uint32_t)word; /* in halves, since 32-bit code has no libgcc to call */
    return (size_t)(low ? __builtin_ctz(low) : 32 + __builtin_ctz((uint32_t)(word >> 32))) / 8;
}

/* The position of the first byte that is any of the four, or the span's size. */
__attribute__((always_inline)) static inline size_t span_index_any(struct span span, char a, char b,
                                                                   char c, char d)
{
    size_t at = 0;
#ifndef GENERAL_REGISTERS_ONLY
    for (; span.size - at >= sizeof(byte_block); at += sizeof(byte_block)) {
        byte_block block = *(const byte_block *)(span.data + at);
        union {
            byte_block bytes;
            uint64_t halves[2];
        } found = {(byte_block)((block == (signed char)a) | (block == (signed char)b) |
                                (block == (signed char)c) | (block == (signed char)d))};
        if (found.halves[0])
            return at + lowest_set_byte(found.halves[0]);
        if (found.halves[1])
            return at + sizeof(uint64_t) + lowest_set_byte(found.halves[1]);
    }
#endif
    while (at < span.size && span.data[at] != a && span.data[at] != b && span.data[at] != c &&
           span.data[at] != d)
        at++;
    return at;
}

/* The position of the first `byte`, or the span's size. */
static inline size_t span_index(struct span span, char byte)
{
    return span_index_any(span, byte, byte, byte, byte);
}

/* The position of the first `needle`, or the span's size. */
static inline size_t span_search(struct span span, struct span needle)
{
    size_t at = 0;
    while (at < span.size && !span_starts_with(span_skip(span, at), needle))
        at++;
    return at;
}

static inline bool span_contains(struct span span, struct span needle)
{
    return span_search(span, needle) < span.size;
}

/* Returns what stands before the first `separator`, and leaves what follows it in `rest`. */
static inline struct span span_take_until(struct span *rest, char separator)
{
    struct span taken = span_head(*rest, span_index(*rest, separator));
    *rest = span_skip(*rest, taken.size + 1);
    return taken;
}

static inline struct span span_basename(struct span path)
{
    size_t start = path.size;
    while (start > 0 && path.data[start - 1] != '/')
        start--;
    return span_skip(path, start);
}

/* Copies the bytes to `to`, and returns the address after them. */
static inline char *span_copy(char *to, struct span from)
{
    for (size_t i = 0; i < from.size; i++)
        to[i] = from.data[i];
    return to + from.size;
}

static inline bool is_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

static inline char to_lower(char byte)
{
    return (char)(byte >= 'A' && byte <= 'Z' ? byte - 'A' + 'a' : byte);
}

/* True if the span is nothing but a decimal number that fits. */
static inline bool span_to_number(struct span span, uint64_t *number)
{
    *number = 0;
    if (span.size == 0 || span.size >= DECIMAL_DIGITS_MAX)
        return false;
    for (size_t i = 0; i < span.size; i++) {
        if (!is_digit(span.data[i]))
            return false;
        *number = *number * 10 + (uint64_t)(span.data[i] - '0');
    }
    return true;
}

/* Writes at most DECIMAL_DIGITS_MAX digits and no NUL, and returns the address after them. */
static inline char *write_decimal(char *to, unsigned long number)
{
    size_t digits = 1;
    for (unsigned long rest = number; rest >= 10; rest /= 10)
        digits++;
    for (size_t i = digits; i > 0; i--, number /= 10)
        to[i - 1] = (char)('0' + number % 10);
    return to + digits;
}

/* The NAME of the environment entry "NAME=value". */
static inline struct span entry_name(const char *entry)
{
    size_t size = 0;
    while (entry[size] && entry[size] != '=')
        size++;
    return (struct span){entry, size};
}

/* The value in the environment entry "NAME=value" if it has this name, else NULL. */
static inline const char *entry_value(const char *entry, struct span name)
{
    for (size_t i = 0; i < name.size; i++)
        if (entry[i] != name.data[i])
            return NULL;
    return entry[name.size] == '=' ? entry + name.size + 1 : NULL;
}

/* The slot of the first entry with this name, or NULL. */
static inline char **environment_slot(char **environment, struct span name)
{
    for (; *environment; environment++)
        if (entry_value(*environment, name))
            return environment;
    return NULL;
}

/* Like getenv. */
static inline const char *environment_value(char **environment, struct span name)
{
    char **slot = environment_slot(environment, name);
    return slot ? *slot + name.size + 1 : NULL;
}

/* Whether a path is that directory, or lies below it. */
static inline bool span_lies_in(struct span path, struct span directory)
{
    struct span rest = span_skip(path, directory.size);
    return span_starts_with(path, directory) && (!rest.size || span_starts_with(rest, SPAN("/")));
}
