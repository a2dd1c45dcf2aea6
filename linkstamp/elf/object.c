#include "linkstamp/elf/object.h"

#include <string.h>

#include "linkstamp/elf/bitcode.h"

#ifndef SHF_GNU_RETAIN
#define SHF_GNU_RETAIN (1U << 21)
#endif

/* In gcc's table, a symbol is its name, its group's name, and these. */
struct __attribute__((packed)) gcc_symbol {
    uint8_t kind;
    uint8_t visibility;
    uint64_t size;
    uint32_t slot;
};

enum gcc_kind {
    GCC_DEFINED,
    GCC_WEAK_DEFINED,
    GCC_UNDEFINED,
    GCC_WEAK_UNDEFINED,
};

static void read_sections(struct object *object)
{
    size_t names;
    if (elf_getshdrstrndx(object->elf, &names) != 0)
        return;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(object->elf, section));) {
        if (!gelf_getshdr(section, &header))
            continue;
        object->is_always_kept |=
            header.sh_type == SHT_INIT_ARRAY || header.sh_type == SHT_FINI_ARRAY ||
            header.sh_type == SHT_PREINIT_ARRAY || (header.sh_flags & SHF_GNU_RETAIN);
        bool may_be_lto = header.sh_type == SHT_PROGBITS && (header.sh_flags & SHF_EXCLUDE);
        const char *name = may_be_lto ? elf_strptr(object->elf, names, header.sh_name) : NULL;
        const Elf_Data *data = span_starts_with(span_of(name), SPAN(".gnu.lto_.symtab"))
                                   ? elf_rawdata(section, NULL)
                                   : NULL;
        object->is_lto |= data != NULL;
        if (data && data->d_buf)
            object->gcc_symbols = (struct span){data->d_buf, data->d_size};
    }
}

bool object_open(struct object *object, struct span bytes)
{
    *object = (struct object){0};
    if (bitcode_find_symbols(bytes, &object->llvm_symbols, &object->llvm_names))
        return object->is_lto = true;
    if (!span_starts_with(bytes, SPAN(ELFMAG)))
        return false;
    elf_version(EV_CURRENT);
    object->elf = elf_memory((char *)bytes.data, bytes.size);
    GElf_Ehdr header;
    if (!gelf_getehdr(object->elf, &header) || header.e_type != ET_REL)
        return false;
    read_sections(object);
    object->table = symbol_table_of(object->elf, SHT_SYMTAB);
    struct symbol mark;
    if (object->is_lto && symbol_find(&object->table, SPAN("__gnu_lto_slim"), &mark))
        object->table = (struct symbol_table){0};
    return true;
}

void object_close(struct object *object)
{
    elf_end(object->elf);
    *object = (struct object){0};
}

static bool next_gcc_symbol(struct span table, size_t *cursor, struct symbol *symbol)
{
    struct span rest = span_skip(table, *cursor);
    struct span name = span_take_until(&rest, '\0');
    span_take_until(&rest, '\0');
    struct gcc_symbol entry;
    if (rest.size < sizeof entry)
        return false;
    memcpy(&entry, rest.data, sizeof entry);
    *cursor = table.size - rest.size + sizeof entry;
    *symbol = (struct symbol){
        .name = name,
        .is_defined = entry.kind != GCC_UNDEFINED && entry.kind != GCC_WEAK_UNDEFINED,
        .is_weak = entry.kind == GCC_WEAK_DEFINED || entry.kind == GCC_WEAK_UNDEFINED,
    };
    return true;
}

bool object_next_symbol(const struct object *object, size_t *cursor, struct symbol *symbol)
{
    if (!object->elf)
        return bitcode_next_symbol(object->llvm_symbols, object->llvm_names, cursor, symbol);
    if (!object->table.count)
        return next_gcc_symbol(object->gcc_symbols, cursor, symbol);
    while (object->table.first_global + *cursor < object->table.count)
        if (symbol_at(&object->table, object->table.first_global + (*cursor)++, symbol))
            return true;
    return false;
}
