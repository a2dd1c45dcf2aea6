/* What a binary says of the tools that made it, as the fields of a stamp. */
#pragma once

#include "audit/record/writer.h"
#include "linkstamp/elf/binary.h"
#include "linkstamp/elf/effort.h"

/* Adds the compilers in .comment, and from DWARF a sum for each kind of compilation unit. */
void compilers_put(struct writer *writer, const struct binary *binary, struct effort *effort);

/* As lld, mold and gold leave it in their output; empty for bfd, which leaves none. */
struct span compilers_linker_version(const struct binary *binary);

/* "GNU C17 12.2.0 -O2" is GCC, 12.2.0 and -O2. */
struct producer {
    struct span compiler;
    struct span version;
    struct span options;
};

struct producer producer_parse(struct span text);
