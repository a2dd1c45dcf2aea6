/* Reads the options of a launcher, as far as the auditor must know them. */
#pragma once

#include "audit/base/span.h"

/* Set the first three members. */
struct option_reader {
    char **words; /* in the end, at the first operand or the NULL */
    struct span letters_with_value;
    struct span words_with_value; /* patterns */
    const char *letters;          /* the rest of a word such as -abc */
};

struct option {
    struct span name;  /* one letter, or a word with its two dashes */
    const char *value; /* NULL without one */
};

/* False at an operand, after "--", and at the end. */
RARE bool option_next(struct option_reader *reader, struct option *option);
