#include "linkstamp/base/text.h"

#include <ctype.h>
#include <string.h>
#include <time.h>

#include "linkstamp/base/memory.h"

enum {
    ESCAPE_SIZE = 4 /* \xNN */
};

/* The size of the UTF-8 character that `bytes` starts with, or 0 if it starts with none. */
static size_t decode(struct span bytes, uint32_t *character)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    unsigned char lead = (unsigned char)bytes.data[0];
    *character = lead;
    if (lead < 0x80)
        return 1;
    size_t size = 0; /* the count of leading one bits */
    while (lead & (0x80 >> size))
        size++;
    if (size < 2 || size > 4 || size > bytes.size)
        return 0;
    *character = lead & (0x7f >> size);
    for (size_t i = 1; i < size; i++) {
        if ((bytes.data[i] & 0xc0) != 0x80)
            return 0;
        *character = *character << 6 | (bytes.data[i] & 0x3f);
    }
    bool is_surrogate = *character >= 0xd800 && *character <= 0xdfff;
    return *character >= least[size] && *character <= 0x10ffff && !is_surrogate ? size : 0;
}

static bool looks_like_escape(struct span bytes)
{
    return bytes.size >= ESCAPE_SIZE && span_starts_with(bytes, SPAN("\\x")) &&
           isxdigit((unsigned char)bytes.data[2]) && isxdigit((unsigned char)bytes.data[3]);
}

char *text_from_bytes(struct span bytes)
{
    char *text = must(malloc(bytes.size * ESCAPE_SIZE + 1));
    char *end = text;
    while (bytes.size) {
        uint32_t character;
        size_t size = decode(bytes, &character);
        if (size == 0 || character == 0 || looks_like_escape(bytes)) {
            end += snprintf(end, ESCAPE_SIZE + 1, "\\x%02x", (unsigned char)bytes.data[0]);
            size = 1;
        } else {
            end = span_copy(end, span_head(bytes, size));
        }
        bytes = span_skip(bytes, size);
    }
    *end = '\0';
    return text;
}

/* Control characters, and those that reorder what follows them. */
static bool acts_on_terminal(uint32_t character)
{
    return character < ' ' || (character >= 0x7f && character <= 0x9f) ||
           (character >= 0x2028 && character <= 0x202e) ||
           (character >= 0x2066 && character <= 0x2069);
}

void text_print_visible(FILE *stream, struct span bytes)
{
    while (bytes.size) {
        uint32_t character;
        size_t size = decode(bytes, &character);
        if (size == 0 || acts_on_terminal(character)) {
            fprintf(stream, "\\x%02x", (unsigned char)bytes.data[0]);
            size = 1;
        } else {
            fwrite(bytes.data, 1, size, stream);
        }
        bytes = span_skip(bytes, size);
    }
}

void text_print_shell_word(FILE *stream, struct span word)
{
    bool is_plain = word.size > 0;
    for (size_t i = 0; i < word.size && is_plain; i++)
        is_plain = isalnum((unsigned char)word.data[i]) ||
                   (word.data[i] && strchr("%+,-./:=@_", word.data[i]));
    if (is_plain) {
        fwrite(word.data, 1, word.size, stream);
        return;
    }
    fputc('\'', stream);
    for (size_t i = 0; i < word.size; i++) {
        if (word.data[i] == '\'')
            fputs("'\\''", stream);
        else
            fputc(word.data[i], stream);
    }
    fputc('\'', stream);
}

char *text_hexadecimal(struct span bytes)
{
    static const char digits[] = "0123456789abcdef";
    char *text = must(calloc(2 * bytes.size + 1, 1));
    for (size_t i = 0; i < bytes.size; i++) {
        text[2 * i] = digits[(unsigned char)bytes.data[i] / 16];
        text[2 * i + 1] = digits[(unsigned char)bytes.data[i] % 16];
    }
    return text;
}

char *text_time(uint64_t nanoseconds)
{
    const uint64_t per_second = 1000000000;
    time_t seconds = (time_t)(nanoseconds / per_second);
    struct tm parts;
    char date[sizeof "2026-12-25T05:21:50"];
    strftime(date, sizeof date, "%Y-%m-%dT%H:%M:%S", gmtime_r(&seconds, &parts));
    return format("%s.%06uZ", date, (unsigned)(nanoseconds % per_second / 1000));
}
