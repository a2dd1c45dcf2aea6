#include "linkstamp/elf/symbols.h"

#include <limits.h>

#include "audit/base/pattern.h"

enum {
    SIZE_BITS = 64
};

struct symbol_table symbol_table_of(Elf *elf, uint32_t type)
{
    struct symbol_table table = {0};
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        if (!gelf_getshdr(section, &header))
            continue;
        if (header.sh_type == SHT_SYMTAB_SHNDX && type == SHT_SYMTAB)
            table.section_numbers = elf_getdata(section, NULL);
        if (header.sh_type == SHT_GNU_HASH && type == SHT_DYNSYM &&
            gelf_getclass(elf) == ELFCLASS64)
            table.gnu_hash = elf_getdata(section, NULL);
        if (header.sh_type != type || table.symbols)
            continue;
        Elf_Data *symbols = elf_getdata(section, NULL);
        const Elf_Data *names = elf_getdata(elf_getscn(elf, header.sh_link), NULL);
        if (!symbols || !names || !names->d_buf || symbols->d_size > INT_MAX)
            continue;
        table.symbols = symbols;
        table.names = (struct span){names->d_buf, names->d_size};
        table.count = symbols->d_size / gelf_fsize(elf, ELF_T_SYM, 1, EV_CURRENT);
        table.first_global = header.sh_info < table.count ? header.sh_info : table.count;
    }
    return table;
}

bool symbol_at(const struct symbol_table *table, size_t index, struct symbol *symbol)
{
    GElf_Sym entry;
    Elf32_Word section = 0;
    if (index >= table->count ||
        !gelf_getsymshndx(table->symbols, table->section_numbers, (int)index, &entry, &section))
        return false;
    struct span name = span_skip(table->names, entry.st_name);
    unsigned type = GELF_ST_TYPE(entry.st_info);
    *symbol = (struct symbol){
        .name = span_head(name, span_index_any(name, '\0', '@', '\0', '@')),
        .address = entry.st_value,
        .size = entry.st_size,
        .section = entry.st_shndx == SHN_XINDEX ? section : entry.st_shndx,
        .is_defined = entry.st_shndx != SHN_UNDEF,
        .is_weak = GELF_ST_BIND(entry.st_info) == STB_WEAK,
        .is_function = type == STT_FUNC || type == STT_GNU_IFUNC,
    };
    return symbol->name.size && type != STT_FILE && type != STT_SECTION;
}

static bool defines_at(const struct symbol_table *table, size_t index, struct span name,
                       struct symbol *symbol)
{
    return symbol_at(table, index, symbol) && symbol->is_defined && span_equals(symbol->name, name);
}

/* .gnu.hash is four numbers, a Bloom filter of 64-bit words, the buckets, and the chains. */
static bool find_by_hash(const struct symbol_table *table, struct span name, struct symbol *symbol)
{
    const uint32_t *words = table->gnu_hash->d_buf;
    size_t count = table->gnu_hash->d_size / sizeof *words;
    const size_t header_words = 4;
    if (!words || count < header_words || words[0] == 0)
        return false;
    uint32_t hash = 5381;
    for (size_t i = 0; i < name.size; i++)
        hash = hash * 33 + (unsigned char)name.data[i];
    size_t buckets = header_words + 2 * (size_t)words[2];
    size_t chains = buckets + words[0];
    size_t first_hashed = words[1];
    if (chains > count)
        return false;
    for (size_t index = words[buckets + hash % words[0]];
         index && index >= first_hashed && chains + index - first_hashed < count; index++) {
        uint32_t link = words[chains + index - first_hashed];
        if ((link | 1) == (hash | 1) && defines_at(table, index, name, symbol))
            return true;
        if (link & 1)
            break;
    }
    return false;
}

bool symbol_find(const struct symbol_table *table, struct span name, struct symbol *symbol)
{
    if (table->gnu_hash)
        return find_by_hash(table, name, symbol);
    for (size_t index = table->first_global; index < table->count; index++)
        if (defines_at(table, index, name, symbol))
            return true;
    return false;
}

/* Local functions of one name are common, so a name's value is the sum of its sizes' marks. */
static uint64_t mark_of_size(uint64_t size)
{
    uint64_t mixed = (size + 1) * UINT64_C(0x9e3779b97f4a7c15);
    uint64_t mark = 0;
    for (int bit = 0; bit < 4; bit++, mixed <<= 6)
        mark |= UINT64_C(1) << (mixed >> (SIZE_BITS - 6));
    return mark;
}

void symbol_table_list(const struct symbol_table *table, struct name_table *names)
{
    struct symbol symbol;
    for (size_t index = 1; index < table->count; index++)
        if (symbol_at(table, index, &symbol) && symbol.is_defined)
            *name_table_add(names, symbol.name) |= mark_of_size(symbol.size);
}

bool symbol_is_listed_with_size(const struct name_table *names, const struct symbol *symbol)
{
    const uint64_t *marks = name_table_find(names, symbol->name);
    uint64_t mark = mark_of_size(symbol->size);
    return marks && (*marks & mark) == mark;
}

struct span symbol_source_name(struct span name)
{
    const struct span suffixes = SPAN("cold* part.* isra.* constprop.* llvm.* lto_priv.* _omp_* "
                                      "omp_outlined* localalias*");
    for (struct span rest = name; span_take_until(&rest, '.'), rest.size;)
        if (rest.data > name.data + 1 && pattern_list_matches(suffixes, rest))
            return span_head(name, name.size - rest.size - 1);
    return name;
}
