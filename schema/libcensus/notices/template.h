/* The template of a mail: its headers, an empty line, and its body. */
#pragma once

#include "linkstamp/base/error.h"
#include "linkstamp/base/memory.h"

enum placeholder {
    PLACEHOLDER_ADDRESS,
    PLACEHOLDER_SOFTWARE,
    PLACEHOLDER_USER, /* this and the next hold users' text, and so are for the body alone */
    PLACEHOLDER_PROGRAMS,
    PLACEHOLDER_COUNT
};

/* Returns the text, which is then sound, for the caller to free. */
char *template_read(const char *path, struct error *error);

void template_fill(FILE *mail, const char *template, const char *const values[PLACEHOLDER_COUNT]);
