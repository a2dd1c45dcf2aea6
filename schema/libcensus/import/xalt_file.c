#include "schema/libcensus/import/xalt_file.h"

#include <errno.h>
#include <math.h>
#include <string.h>

#include "audit/base/pattern.h"
#include "linkstamp/base/path.h"

#define CHECKSUM_KEY "{\"crc\":\"0x"
#define STAND_IN "\xef\xbf\xbe" /* U+FFFE, which is no character, before a byte's two digits */

enum {
    STAND_IN_SIZE = sizeof STAND_IN + 1,
    FILE_MEBIBYTES_MAX = 32,
    CHECKSUM_DIGITS = 4,
};

enum xalt_kind xalt_kind_by_name(const char *path)
{
    struct span name = span_basename(span_of(path));
    if (span_starts_with(name, SPAN("pkg.")))
        return XALT_PACKAGE;
    return span_contains(name, SPAN(".zzz.")) ? XALT_END : XALT_LINK_OR_START;
}

/* CRC-16/CCITT-FALSE. */
static unsigned checksum(struct span bytes)
{
    uint16_t sum = UINT16_MAX;
    for (size_t i = 0; i < bytes.size; i++) {
        uint8_t top = (uint8_t)(sum >> 8 ^ (uint8_t)bytes.data[i]);
        top ^= top >> 4;
        sum = (uint16_t)(sum << 8 ^ top << 12 ^ top << 5 ^ top);
    }
    return sum;
}

/* Older records have none, and nor has one that a JSON tool has laid out anew. */
static bool passes_checksum(char *text, struct span line)
{
    const size_t at = SPAN(CHECKSUM_KEY).size;
    if (!span_starts_with(line, SPAN(CHECKSUM_KEY)) || line.size < at + CHECKSUM_DIGITS)
        return true;
    char *digits = text + (line.data - text) + at;
    unsigned long claimed = strtoul(digits, NULL, 16);
    memset(digits, 'F', CHECKSUM_DIGITS);
    return checksum(line) == claimed;
}

// NOLINTNEXTLINE(misc-no-recursion): jansson limits the depth
static void restore_bytes(json_t *value)
{
    for (size_t i = 0; i < json_array_size(value); i++)
        restore_bytes(json_array_get(value, i));
    for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at))
        restore_bytes(json_object_iter_value(at));
    struct span text = json_span(value);
    AUTO_FREE char *bytes = must(malloc(text.size + 1));
    size_t size = 0;
    while (text.size) {
        bool stands_in = span_starts_with(text, SPAN(STAND_IN)) && text.size >= STAND_IN_SIZE;
        char digits[3] = {0};
        span_copy(digits, span_head(span_skip(text, SPAN(STAND_IN).size), 2));
        bytes[size++] = (char)(stands_in ? strtol(digits, NULL, 16) : text.data[0]);
        text = span_skip(text, stands_in ? STAND_IN_SIZE : 1);
    }
    json_string_setn_nocheck(value, bytes, size);
}

/* XALT copies bytes that are not UTF-8, which JSON forbids. They are escaped for the parser, and
 * restored after it. */
static json_t *parse_leniently(struct span line)
{
    AUTO(buffer_release) struct buffer mended = {0};
    FILE *stream = buffer_open(&mended);
    for (size_t i = 0; i < line.size; i++)
        fprintf(stream, (signed char)line.data[i] < 0 ? STAND_IN "%02x" : "%c",
                (unsigned char)line.data[i]);
    struct span text = buffer_span(&mended);
    json_t *record = json_loadb(text.data, text.size, JSON_ALLOW_NUL, NULL);
    restore_bytes(record);
    return record;
}

json_t *xalt_read(const char *path, struct error *error)
{
    size_t size;
    AUTO_FREE char *text = read_file(path, FILE_MEBIBYTES_MAX << 20, &size);
    if (!text) {
        if (errno == EFBIG)
            error_set(error, false, "it is over the limit of %d MiB", FILE_MEBIBYTES_MAX);
        else
            error_set(error, false, "%m");
        return NULL;
    }
    while (size && strchr("\r\n", text[size - 1]))
        size--;
    struct span line = pattern_trim((struct span){text, size});
    json_error_t mistake;
    json_auto_t *record = json_loadb(line.data, line.size, JSON_ALLOW_NUL, &mistake);
    if (!record && json_error_code(&mistake) == json_error_invalid_utf8)
        record = parse_leniently(line);
    if (!json_is_object(record))
        error_set(error, false, "it is no JSON object, or is cut short");
    else if (!passes_checksum(text, line))
        error_set(error, false, "its checksum is wrong, so it was damaged or edited");
    else
        return TAKE(record);
    return NULL;
}

struct span xalt_text(const json_t *object, const char *key)
{
    struct span text = json_member(object, key);
    return span_equals(text, SPAN("unknown")) ? NO_SPAN : text;
}

double xalt_number(const json_t *object, const char *key, double otherwise)
{
    const json_t *value = json_object_get(object, key);
    const char *text = json_string_value(value);
    char *end = NULL;
    double number = text ? strtod(text, &end) : json_number_value(value);
    return (text ? end > text : json_is_number(value)) && isfinite(number) ? number : otherwise;
}

char *xalt_unescape(struct span text)
{
    AUTO_FREE char *quoted = format("\"%.*s\"", SPAN_ARGUMENTS(text));
    json_auto_t *value = json_loads(quoted, JSON_DECODE_ANY, NULL);
    return span_to_string(json_is_string(value) ? json_span(value) : text);
}
