#include "linkstamp/base/typed.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <string.h>

#include "audit/base/pattern.h"
#include "linkstamp/base/path.h"

/* NULL if the bytes are not text in that encoding. */
static char *convert(const char *encoding, struct span bytes)
{
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return NULL;
    size_t room = 3 * bytes.size;
    AUTO_FREE char *text = must(calloc(room + 1, 1));
    char *from = (char *)bytes.data;
    char *to = text;
    bool is_converted = iconv(converter, &from, &bytes.size, &to, &room) != (size_t)-1;
    iconv_close(converter);
    return is_converted && strlen(text) == (size_t)(to - text) ? TAKE(text) : NULL;
}

static char *decode(struct span bytes)
{
    if (span_starts_with(bytes, SPAN("\xff\xfe")) || (bytes.size > 1 && !bytes.data[1]))
        return convert("UTF-16LE", bytes);
    if (span_starts_with(bytes, SPAN("\xfe\xff")) || (bytes.size > 1 && !bytes.data[0]))
        return convert("UTF-16BE", bytes);
    char *text = convert("UTF-8", bytes);
    return text ? text : convert("WINDOWS-1252", bytes);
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

char *typed_text_read(const char *path, unsigned mebibytes_max, struct error *error)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    size_t size = 0;
    AUTO_FREE char *bytes = fd < 0 ? NULL : read_all(fd, (size_t)mebibytes_max << 20, &size);
    char *text = bytes ? decode((struct span){bytes, size}) : NULL;
    if (text)
        tidy(text);
    else if (bytes)
        error_set(error, false, "%s is not text; save it as plain text in UTF-8", path);
    else if (errno == EFBIG)
        error_set(error, false, "%s is over the limit of %u MiB", path, mebibytes_max);
    else
        error_set(error, false, "cannot read %s: %m", path);
    return text;
}

struct span typed_next_line(struct span *text)
{
    struct span whole = span_take_until(text, '\n');
    struct span line = pattern_trim(span_take_until(&whole, '#'));
    return span_starts_with(line, SPAN(";")) ? NO_SPAN : line;
}
