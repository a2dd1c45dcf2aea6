/* Users' bytes as jansson values. An empty span becomes null. */
#pragma once

#include <jansson.h>

#include "audit/record/span.h"

json_t *json_bytes(struct span bytes);
json_t *json_hexadecimal(struct span bytes);

/* Prints an object for people: a line for each value, indented by depth, without empty ones. */
void json_print_outline(FILE *stream, json_t *object, int depth);
