/* Which API a function belongs to, whatever library holds it. docs/links.md describes the table. */
#pragma once

#include "linkstamp/base/error.h"
#include "linkstamp/base/memory.h"
#include "linkstamp/base/names.h"

/* A name, or a pattern with * and ?: in lower case, and without a final "_" or "_64". */
struct family_rule {
    char *pattern;
    const char *family;
};

/* The first rule that matches wins. Start from all zero. */
struct families {
    struct family_rule *rules;
    size_t count;
    struct strings names;
    struct name_table exact; /* a rule's number, from 1 */
    size_t *wild;
    size_t wild_count;
};

bool families_add_file(struct families *families, const char *path, struct error *error);
void families_add_built_in(struct families *families);
void families_release(struct families *families);

/* NULL if it belongs to none. */
const char *families_find(const struct families *families, const char *function);
