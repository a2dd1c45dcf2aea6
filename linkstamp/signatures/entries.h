/* The lines of a table of rules: "[title]", and under it "key = value". */
#pragma once

#include "audit/base/span.h"

/* Start from all zero. */
struct entry {
    unsigned line;
    struct span title; /* the latest */
    struct span key;   /* empty for a title; the whole line if that is neither */
    struct span value;
};

/* Takes lines off the text, up to the next that is not empty or a comment. */
bool entry_next(struct span *text, struct entry *entry);
