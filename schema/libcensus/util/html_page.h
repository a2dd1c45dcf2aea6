/* A page that holds its style, data and scripts, and so needs no other file. */
#pragma once

#include <jansson.h>

#include "linkstamp/base/error.h"

struct html_page {
    const char *template; /* with @STYLE@, @DATA@ and @SCRIPT@, in that order, and no other @ */
    const char *const *scripts; /* up to a NULL */
    const json_t *data;
};

void html_page_put(FILE *stream, const struct html_page *page);

/* The path "-" is stdout. */
bool html_page_save(const char *path, const struct html_page *page, struct error *error);
