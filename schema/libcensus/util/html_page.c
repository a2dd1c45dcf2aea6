#include "schema/libcensus/util/html_page.h"

#include <fcntl.h>
#include <string.h>

#include "linkstamp/base/path.h"
#include "schema/libcensus/util/render.h"
#include "schema/sql/sql.h"

/* With no "<" in it, nothing in the data can end its element. */
static void put_data(FILE *stream, const json_t *data)
{
    AUTO_FREE char *text = must(json_dumps(data, JSON_COMPACT | RENDER_JSON_FLAGS));
    for (const char *byte = text; *byte; byte++)
        if (*byte == '<')
            fputs("\\u003c", stream);
        else
            fputc(*byte, stream);
}

static void put_up_to_word(FILE *stream, struct span *template)
{
    struct span before = span_take_until(template, '@');
    fwrite(before.data, 1, before.size, stream);
    span_take_until(template, '@');
}

void html_page_put(FILE *stream, const struct html_page *page)
{
    struct span template = span_of(page->template);
    put_up_to_word(stream, &template);
    fputs(file_page_css, stream);
    put_up_to_word(stream, &template);
    put_data(stream, page->data);
    put_up_to_word(stream, &template);
    for (const char *const *script = page->scripts; *script; script++)
        fputs(*script, stream);
    put_up_to_word(stream, &template);
}

bool html_page_save(const char *path, const struct html_page *page, struct error *error)
{
    AUTO(buffer_release) struct buffer text = {0};
    html_page_put(buffer_open(&text), page);
    int fd = strcmp(path, "-") == 0 ? dup(STDOUT_FILENO)
                                    : open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    bool is_written = fd >= 0 && write_all(fd, buffer_span(&text));
    if (fd < 0 || close(fd) != 0 || !is_written)
        return FAIL(error, "cannot write %s: %m", path);
    return true;
}
