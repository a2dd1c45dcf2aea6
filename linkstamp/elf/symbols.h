/* The symbol tables of an ELF file. Names lose their "@version", and live as long as the file. */
#pragma once

#include <gelf.h>

#include "linkstamp/base/names.h"

struct symbol {
    struct span name;
    uint64_t address;
    uint64_t size;
    size_t section;
    bool is_defined;
    bool is_weak;
    bool is_function;
};

/* All zero where the file has no such table. */
struct symbol_table {
    Elf_Data *symbols;
    Elf_Data *section_numbers;
    Elf_Data *gnu_hash;
    struct span names;
    size_t first_global;
    size_t count;
};

/* `type` is SHT_SYMTAB or SHT_DYNSYM. */
struct symbol_table symbol_table_of(Elf *elf, uint32_t type);

/* False for a symbol that is damaged, has no name, or names a file or a section. */
bool symbol_at(const struct symbol_table *table, size_t index, struct symbol *symbol);

/* Looks for a global definition. */
bool symbol_find(const struct symbol_table *table, struct span name, struct symbol *symbol);

/* Adds each name that the table defines, local ones too. */
void symbol_table_list(const struct symbol_table *table, struct name_table *names);

/* After symbol_table_list: whether a definition of that name has that size too. */
bool symbol_is_listed_with_size(const struct name_table *names, const struct symbol *symbol);

/* The name without what a compiler adds to a function's parts and copies, such as ".cold". */
struct span symbol_source_name(struct span name);
