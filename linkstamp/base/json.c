#include "linkstamp/base/json.h"

#include <string.h>

#include "linkstamp/base/memory.h"
#include "linkstamp/base/text.h"

json_t *json_bytes(struct span bytes)
{
    AUTO_FREE char *text = text_from_bytes(bytes);
    return bytes.size ? must(json_string(text)) : json_null();
}

json_t *json_hexadecimal(struct span bytes)
{
    AUTO_FREE char *text = text_hexadecimal(bytes);
    return json_bytes(span_of(text));
}

static void print_scalar(FILE *stream, json_t *value)
{
    if (json_is_string(value))
        text_print_visible(stream, span_of(json_string_value(value)));
    else
        json_dumpf(value, stream, JSON_ENCODE_ANY);
    fputc('\n', stream);
}

/* An object's first value is its title, and the others stand below. */
// NOLINTNEXTLINE(misc-no-recursion): as deep as our own objects
static void print_value(FILE *stream, json_t *value, int depth)
{
    if (!json_is_object(value)) {
        print_scalar(stream, value);
        return;
    }
    json_auto_t *rest = must(json_copy(value));
    void *first = json_object_iter(value);
    print_scalar(stream, json_object_iter_value(first));
    json_object_del(rest, json_object_iter_key(first));
    json_print_outline(stream, rest, depth + 1);
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as our own objects
void json_print_outline(FILE *stream, json_t *object, int depth)
{
    const char *key;
    json_t *value;
    json_object_foreach (object, key, value) {
        if (json_is_null(value) || json_is_false(value) ||
            (json_is_array(value) && json_array_size(value) == 0))
            continue;
        fprintf(stream, "%*s", 2 * depth, "");
        text_print_visible(stream, span_of(key));
        fputs(json_is_array(value) ? ":\n" : ": ", stream);
        if (!json_is_array(value))
            print_value(stream, value, depth);
        for (size_t i = 0; i < json_array_size(value); i++) {
            fprintf(stream, "%*s", 2 * (depth + 1), "");
            print_value(stream, json_array_get(value, i), depth + 1);
        }
    }
}

json_t *json_strings(const struct strings *strings)
{
    json_t *array = must(json_array());
    for (size_t i = 0; i < strings->count; i++)
        json_array_append_new(array, json_bytes(span_of(strings->items[i])));
    return array;
}
