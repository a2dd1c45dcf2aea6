/* The symbol table that LLVM puts after a module's bitcode, for linkers to read. */
#pragma once

#include "linkstamp/elf/symbols.h"

/* False if the bytes are no bitcode. The spans are empty where it has no table. */
bool bitcode_find_symbols(struct span bytes, struct span *symbols, struct span *names);

bool bitcode_next_symbol(struct span symbols, struct span names, size_t *cursor,
                         struct symbol *symbol);
