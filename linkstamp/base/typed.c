#include "linkstamp/base/typed.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <uniconv.h>
#include <unistr.h>

#include "audit/base/pattern.h"
#include "linkstamp/base/path.h"

/* The three in which spreadsheets and editors save text. */
static const char *encoding_of(struct span bytes)
{
    if (span_starts_with(bytes, SPAN("\xff\xfe")) || span_starts_with(bytes, SPAN("\xfe\xff")))
        return "UTF-16";
    return u8_check((const uint8_t *)bytes.data, bytes.size) ? "WINDOWS-1252" : "UTF-8";
}

/* NULL if the bytes are not text. */
static char *decode(struct span bytes)
{
    size_t size = 0;
    AUTO_FREE char *text = (char *)u8_conv_from_encoding(encoding_of(bytes), iconveh_error,
                                                         bytes.data, bytes.size, NULL, NULL, &size);
    if (!text || memchr(text, '\0', size))
        return NULL;
    return must(strndup(text, size));
}

static void tidy(char *text)
{
    const struct span mark = SPAN("\xef\xbb\xbf");
    const struct span hard_space = SPAN("\xc2\xa0");
    char *end = text;
    for (struct span rest = span_of(text); rest.size;) {
        size_t size = 1;
        if (span_starts_with(rest, mark)) {
            size = mark.size;
        } else if (span_starts_with(rest, hard_space)) {
            size = hard_space.size;
            *end++ = ' ';
        } else if (rest.data[0] == '\r') {
            size += span_starts_with(rest, SPAN("\r\n"));
            *end++ = '\n';
        } else {
            *end++ = rest.data[0];
        }
        rest = span_skip(rest, size);
    }
    *end = '\0';
}

char *typed_bytes_read(const char *path, unsigned mebibytes_max, size_t *size, struct error *error)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    char *bytes = fd < 0 ? NULL : read_all(fd, (size_t)mebibytes_max << 20, size);
    if (!bytes && errno == EFBIG)
        error_set(error, false, "%s is over the limit of %u MiB", path, mebibytes_max);
    else if (!bytes)
        error_set(error, false, "cannot read %s: %m", path);
    return bytes;
}

char *typed_text_read(const char *path, unsigned mebibytes_max, struct error *error)
{
    size_t size;
    AUTO_FREE char *bytes = typed_bytes_read(path, mebibytes_max, &size, error);
    if (!bytes)
        return NULL;
    char *text = decode((struct span){bytes, size});
    if (text)
        tidy(text);
    else
        error_set(error, false, "%s is not text; save it as plain text in UTF-8", path);
    return text;
}

struct span typed_next_line(struct span *text)
{
    struct span whole = span_take_until(text, '\n');
    struct span line = pattern_trim(span_take_until(&whole, '#'));
    return span_starts_with(line, SPAN(";")) ? NO_SPAN : line;
}
