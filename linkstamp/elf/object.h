/* An input of a link, in memory: an ELF object, or what gcc or LLVM compile for LTO. */
#pragma once

#include "linkstamp/elf/symbols.h"

struct object {
    Elf *elf;                  /* NULL for LLVM's bitcode, and for what is no object */
    struct symbol_table table; /* empty unless it holds machine code */
    struct span gcc_symbols;
    struct span llvm_symbols;
    struct span llvm_names;
    bool is_lto;         /* the linker compiles it, and may inline or drop any of it */
    bool is_always_kept; /* it has a section that --gc-sections never drops */
};

/* False if the bytes are no object; it must be closed either way. */
bool object_open(struct object *object, struct span bytes);
void object_close(struct object *object);

/* Steps through its global symbols. Start with `*cursor` at 0. Under LTO they have no size. */
bool object_next_symbol(const struct object *object, size_t *cursor, struct symbol *symbol);
