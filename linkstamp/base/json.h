/* Users' bytes as jansson values. An empty span becomes null. */
#pragma once

#include <jansson.h>

#include "linkstamp/base/memory.h"

json_t *json_bytes(struct span bytes);
json_t *json_hexadecimal(struct span bytes);
json_t *json_strings(const struct strings *strings);

/* A string's bytes, and those of an object's member. Empty for anything else, and for NULL. */
static inline struct span json_span(const json_t *value)
{
    return (struct span){json_string_value(value), json_string_length(value)};
}

static inline struct span json_member(const json_t *object, const char *key)
{
    return json_span(json_object_get(object, key));
}

static inline json_int_t json_number_in(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

static inline double json_real_in(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

static inline bool json_true_in(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}

/* Empty where there is none. */
static inline const char *json_text_in(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

/* Prints an object for people: a line for each value, indented by depth, without empty ones. */
void json_print_outline(FILE *stream, json_t *object, int depth);
