#include "linkstamp/wrap/dependencies.h"

#include <fcntl.h>
#include <string.h>

#include "linkstamp/base/path.h"

/* Only lld escapes names. */
static char *escaped(const char *path, enum linker_kind linker)
{
    char *text = must(calloc(2 * strlen(path) + 1, 1));
    for (char *end = text; *path; *end++ = *path++)
        if (linker == LINKER_LLD && strchr(" #$", *path))
            *end++ = *path == '$' ? '$' : '\\';
    return text;
}

static char *unescaped(struct span text, enum linker_kind linker)
{
    char *path = must(calloc(text.size + 1, 1));
    for (char *end = path; text.size; text = span_skip(text, 1)) {
        if (linker == LINKER_LLD &&
            (span_starts_with(text, SPAN("\\ ")) || span_starts_with(text, SPAN("\\#")) ||
             span_starts_with(text, SPAN("$$"))))
            text = span_skip(text, 1);
        *end++ = text.data[0];
    }
    return path;
}

/* The list of prerequisites cannot be split where names hold blanks; the rules after it can. */
void dependencies_parse(struct inputs *inputs, struct span text, enum linker_kind linker)
{
    for (bool follows_blank = false; text.size;) {
        struct span line = span_take_until(&text, '\n');
        if (follows_blank && span_ends_with(line, SPAN(":"))) {
            AUTO_FREE char *path = unescaped(span_head(line, line.size - 1), linker);
            inputs_add_file(inputs, span_of(path));
        }
        follows_blank = line.size == 0;
    }
}

static void cut_out(char *text, size_t *size, const char *part)
{
    char *found = memmem(text, *size, part, strlen(part));
    if (!found)
        return;
    *size -= strlen(part);
    memmove(found, found + strlen(part), *size - (size_t)(found - text));
}

void dependencies_take_out(const char *path, const struct strings *our_objects,
                           enum linker_kind linker)
{
    AUTO(unmap_file) struct span mapped = NO_SPAN;
    if (!our_objects->count || !map_file(path, &mapped))
        return;
    AUTO_FREE char *text = span_to_string(mapped);
    size_t size = mapped.size;
    const char *separator = " \\\n  ";
    if (linker == LINKER_MOLD)
        separator = " ";
    else if (linker == LINKER_LLD)
        separator = " \\\n ";
    for (size_t i = 0; i < our_objects->count; i++) {
        AUTO_FREE char *name = escaped(our_objects->items[i], linker);
        AUTO_FREE char *prerequisite = format("%s%s", separator, name);
        AUTO_FREE char *rule = format("\n%s:\n", name);
        cut_out(text, &size, prerequisite);
        cut_out(text, &size, rule);
    }
    AUTO_CLOSE int fd = size < mapped.size ? open(path, O_WRONLY | O_CLOEXEC) : -1;
    if (fd >= 0 && write_all(fd, (struct span){text, size}) && ftruncate(fd, (off_t)size) != 0)
        return;
}
