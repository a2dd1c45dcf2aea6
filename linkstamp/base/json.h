/* Users' bytes as jansson values. An empty span becomes null. */
#pragma once

#include <jansson.h>

#include "audit/base/span.h"

json_t *json_bytes(struct span bytes);
json_t *json_hexadecimal(struct span bytes);

/* A string's bytes, and those of an object's member. Empty for anything else, and for NULL. */
static inline struct span json_span(const json_t *value)
{
    return (struct span){json_string_value(value), json_string_length(value)};
}

static inline struct span json_member(const json_t *object, const char *key)
{
    return json_span(json_object_get(object, key));
}

/* Prints an object for people: a line for each value, indented by depth, without empty ones. */
void json_print_outline(FILE *stream, json_t *object, int depth);
