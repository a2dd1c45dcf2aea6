#include "schema/libcensus/util/terminal.h"

#include <langinfo.h>
#include <locale.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistr.h>
#include <uniwidth.h>

enum {
    PLAIN_WIDTH = 100,
    USUAL_WIDTH = 80,
    WIDTH_MIN = 20,
    WIDTH_MAX = 10000,
};

static int width_of_stdout(void)
{
    struct winsize size;
    uint64_t columns;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col)
        columns = size.ws_col;
    else if (!span_to_number(span_of(getenv("COLUMNS")), &columns) || !columns)
        columns = USUAL_WIDTH;
    return columns < WIDTH_MIN ? WIDTH_MIN : columns > WIDTH_MAX ? WIDTH_MAX : (int)columns;
}

struct terminal terminal_find(void)
{
    bool has_unicode = setlocale(LC_CTYPE, "") && strcmp(nl_langinfo(CODESET), "UTF-8") == 0;
    if (!has_unicode)
        setlocale(LC_CTYPE, "C.UTF-8"); /* by which users' text is measured all the same */
    if (!isatty(STDOUT_FILENO))
        return (struct terminal){PLAIN_WIDTH, false, has_unicode};
    bool is_dumb = span_equals(span_of(getenv("TERM")), SPAN("dumb"));
    return (struct terminal){width_of_stdout(), !span_of(getenv("NO_COLOR")).size && !is_dumb,
                             has_unicode};
}

int terminal_width_of(struct span text)
{
    return u8_width((const uint8_t *)text.data, text.size, "UTF-8");
}

static size_t first_character_size(struct span text)
{
    int size = u8_mblen((const uint8_t *)text.data, text.size);
    return size > 0 ? (size_t)size : 1;
}

size_t terminal_fitting(struct span text, int width)
{
    size_t size = 0;
    while (size < text.size) {
        struct span rest = span_skip(text, size);
        struct span character = span_head(rest, first_character_size(rest));
        width -= terminal_width_of(character);
        if (width < 0)
            break;
        size += character.size;
    }
    return size;
}

char *terminal_cut(const struct terminal *terminal, struct span text, int width, bool in_middle)
{
    int excess = terminal_width_of(text) - width;
    if (excess <= 0)
        return span_to_string(text);
    const char *mark = terminal->has_unicode ? "\xe2\x80\xa6" : "..";
    int room = width - terminal_width_of(span_of(mark));
    int tail_width = in_middle ? room * 3 / 5 : 0; /* a path's end says the most */
    struct span head = span_head(text, terminal_fitting(text, room - tail_width));
    struct span tail = span_skip(text, terminal_fitting(text, width + excess - tail_width));
    if (terminal_width_of(tail) > tail_width)
        tail = span_skip(tail, first_character_size(tail));
    return format("%.*s%s%.*s", SPAN_ARGUMENTS(head), mark, SPAN_ARGUMENTS(tail));
}

void terminal_wrap(FILE *stream, const struct terminal *terminal, struct span text, int indent)
{
    for (;;) {
        struct span line = span_head(text, terminal_fitting(text, terminal->width - indent));
        const char *blank = line.size < text.size ? memrchr(text.data, ' ', line.size + 1) : NULL;
        if (blank && blank > text.data)
            line.size = (size_t)(blank - text.data);
        fprintf(stream, "%.*s\n", SPAN_ARGUMENTS(line));
        text = span_skip(text, line.size + (blank ? 1 : 0));
        if (!text.size)
            return;
        fprintf(stream, "%*s", indent, "");
    }
}

char *terminal_number(double number)
{
    const double whole_from = 100;
    AUTO_FREE char *plain = number < whole_from ? format("%.3g", number) : format("%.0f", number);
    AUTO(buffer_release) struct buffer grouped = {0};
    buffer_open(&grouped);
    size_t digits = number < whole_from ? 0 : strlen(plain);
    for (size_t i = 0; plain[i]; i++)
        fprintf(grouped.stream, "%s%c", i > 0 && i < digits && (digits - i) % 3 == 0 ? "," : "",
                plain[i]);
    return buffer_take(&grouped);
}
