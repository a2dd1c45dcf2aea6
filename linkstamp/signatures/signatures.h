/* Looks in a binary for the strings, and the parts of symbols' names, that tell what it is. */
#pragma once

#include "linkstamp/base/digest.h"
#include "linkstamp/elf/binary.h"

enum {
    SIGNATURE_SIZE_MIN = 8,
    SIGNATURE_SIZE_MAX = 200,
    SIGNATURES_FOUND_MAX = 64, /* that are taken from one record */
};

struct signature {
    char *text;
    size_t size;
    bool is_symbol;
    bool is_found;
};

/* Start from all zero, and add all before the first search. */
struct signatures {
    struct signature *items;
    size_t count;
    uint32_t *first_gram; /* by hash. Grams are numbered from 1, and 0 is none */
    uint32_t *next_gram;  /* with the same hash */
};

/* The text of applications.txt. */
extern const char built_in_applications[];

/* One of the wrong size is left out. */
void signatures_add(struct signatures *signatures, struct span text, bool is_symbol);

/* Adds the values of the keys "string" and "symbol" in a table of rules. */
void signatures_add_table(struct signatures *signatures, struct span table);

/* Does ahead of time what the first search would. */
void signatures_prepare(struct signatures *signatures);

/* Sets `is_found` of each. */
void signatures_find(struct signatures *signatures, const struct binary *binary);

/* What records and the database hold in place of the text. */
struct digest signature_id(struct span text, bool is_symbol);

/* Gives the id of one that was found. */
bool signature_found(const struct signature *signature, struct digest *id);

/* Steps through the sections that hold a binary's strings. Start with 0. */
bool signatures_next_strings(const struct binary *binary, size_t *cursor, struct span *bytes);

void signatures_release(struct signatures *signatures);
