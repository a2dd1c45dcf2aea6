#include "linkstamp/base/memory.h"

#include <err.h>
#include <stdarg.h>
#include <string.h>

static void exit_with_message(void)
{
    errx(EXIT_FAILURE, "out of memory");
}

void (*on_out_of_memory)(void) = exit_with_message;

void *must(void *allocated)
{
    if (!allocated) {
        on_out_of_memory();
        abort();
    }
    return allocated;
}

/* The room doubles at each power of two, and always includes one spare element. */
void *grow_for_append(void *array, size_t count, size_t size)
{
    bool is_full = !array || (count & (count - 1)) == 0;
    return is_full ? must(reallocarray(array, 2 * count + 2, size)) : array;
}

char *format(const char *pattern, ...)
{
    char *text = NULL;
    va_list arguments;
    va_start(arguments, pattern);
    int size = vasprintf(&text, pattern, arguments);
    va_end(arguments);
    return must(size < 0 ? NULL : text);
}

char *span_to_string(struct span span)
{
    char *string = must(malloc(span.size + 1));
    *span_copy(string, span) = '\0';
    return string;
}

int span_compare(struct span a, struct span b)
{
    size_t common = a.size < b.size ? a.size : b.size;
    int order = common ? memcmp(a.data, b.data, common) : 0;
    return order ? order : (a.size > b.size) - (a.size < b.size);
}

void strings_add(struct strings *strings, struct span item)
{
    *APPEND(strings->items, strings->count) = span_to_string(item);
    strings->items[strings->count] = NULL;
}

bool strings_contain(const struct strings *strings, const char *item)
{
    for (size_t i = 0; i < strings->count; i++)
        if (strcmp(strings->items[i], item) == 0)
            return true;
    return false;
}

static int compare_strings(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

void strings_sort_unique(struct strings *strings)
{
    if (strings->count == 0)
        return;
    qsort(strings->items, strings->count, sizeof *strings->items, compare_strings);
    size_t kept = 1;
    for (size_t i = 1; i < strings->count; i++) {
        if (strcmp(strings->items[i], strings->items[kept - 1]) == 0)
            free(strings->items[i]);
        else
            strings->items[kept++] = strings->items[i];
    }
    strings->count = kept;
    strings->items[kept] = NULL;
}

bool strings_contain_sorted(const struct strings *sorted, const char *item)
{
    return sorted->count &&
           bsearch(&item, sorted->items, sorted->count, sizeof *sorted->items, compare_strings);
}

void strings_release(struct strings *strings)
{
    for (size_t i = 0; i < strings->count; i++)
        free(strings->items[i]);
    free(strings->items);
    *strings = (struct strings){NULL, 0};
}

FILE *buffer_open(struct buffer *buffer)
{
    buffer->stream = must(open_memstream(&buffer->data, &buffer->size));
    return buffer->stream;
}

struct span buffer_span(struct buffer *buffer)
{
    must(fflush(buffer->stream) == 0 && !ferror(buffer->stream) ? buffer->data : NULL);
    return (struct span){buffer->data, buffer->size};
}

char *buffer_take(struct buffer *buffer)
{
    buffer_span(buffer);
    fclose(TAKE(buffer->stream));
    return must(TAKE(buffer->data));
}

void buffer_release(struct buffer *buffer)
{
    if (buffer->stream)
        fclose(buffer->stream);
    free(buffer->data);
    *buffer = (struct buffer){NULL, NULL, 0};
}
