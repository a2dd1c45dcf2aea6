/* Infers the archives in a binary that has no stamp, from the names and sizes of its symbols. */
#pragma once

#include "linkstamp/elf/archive.h"
#include "linkstamp/elf/binary.h"

struct candidate {
    char *path;
    struct strings members;          /* those that agree with the binary */
    struct strings symbols;          /* theirs that it has */
    size_t differing;                /* names that it has with another size */
    size_t gain;                     /* once chosen: the symbols that no earlier choice had */
    const struct candidate *twin_of; /* the choice that it would have served as well as */
};

/* Start from all zero. */
struct cover {
    struct name_table wanted;
    struct candidate *candidates;
    size_t count;
};

bool cover_begin(struct cover *cover, const struct binary *binary, struct error *error);
void cover_consider(struct cover *cover, const struct archive *archive);

/* Greedily: the archive that explains most, then most of the rest. It returns NULL at the end. */
const struct candidate *cover_choose_next(struct cover *cover);

void cover_release(struct cover *cover);
