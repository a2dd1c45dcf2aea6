#include "schema/libcensus/inspect/recorder/variables.h"

#include <string.h>

#include "linkstamp/base/digest.h"
#include "schema/libcensus/inspect/recorder/code_places.h"
#include "schema/libcensus/inspect/stacks/symbols.h"
#include "schema/libcensus/util/map.h"

struct symbol {
    uint64_t start;
    uint64_t end;
    const char *name;
};

/* Of one file, by address. libdw would go through all symbols for each address. */
struct symbols {
    struct symbol *items;
    size_t count;
};

static int compare_starts(const void *left, const void *right)
{
    const struct symbol *a = left;
    const struct symbol *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

static int compare_address(const void *key, const void *item)
{
    const uint64_t *address = key;
    const struct symbol *symbol = item;
    return (*address >= symbol->end) - (*address < symbol->start);
}

static const struct symbols *variables_of(Dwfl_Module *module)
{
    static struct map by_module;
    bool is_new;
    uintptr_t key = (uintptr_t)module;
    struct symbols *symbols = map_get(&by_module, BYTES_OF(key), sizeof *symbols, &is_new);
    for (int i = is_new ? dwfl_module_getsymtab(module) : 0; i-- > 0;) {
        GElf_Sym symbol;
        GElf_Addr start;
        const char *name = dwfl_module_getsym_info(module, i, &symbol, &start, NULL, NULL, NULL);
        if (name && GELF_ST_TYPE(symbol.st_info) == STT_OBJECT && symbol.st_size &&
            symbol.st_shndx != SHN_UNDEF)
            *APPEND(symbols->items, symbols->count) =
                (struct symbol){start, start + symbol.st_size, name};
    }
    if (is_new && symbols->count)
        qsort(symbols->items, symbols->count, sizeof *symbols->items, compare_starts);
    return symbols;
}

/* gfortran writes __mesh_MOD_cells for what is mesh::cells to a debugger. */
static char *variable_name(const char *symbol)
{
    struct span name = span_of(symbol);
    size_t gnu = span_search(name, SPAN("_MOD_"));
    if (span_starts_with(name, SPAN("__")) && gnu > 2 && gnu < name.size)
        return format("%.*s::%s", (int)gnu - 2, symbol + 2, symbol + gnu + strlen("_MOD_"));
    return symbols_readable_name(symbol);
}

struct variable variable_at(struct timing_segment *segment, uint32_t object, uint64_t address)
{
    uint64_t base = segment->objects[object % TIMING_OBJECTS_MAX].base;
    uint64_t in_file = address - base;
    const struct symbols *all =
        variables_of(dwfl_addrmodule(object_reader(segment, object), in_file));
    const struct symbol *found =
        all->count ? bsearch(&in_file, all->items, all->count, sizeof *found, compare_address)
                   : NULL;
    if (!found)
        return (struct variable){NULL, address, 1};
    return (struct variable){variable_name(found->name), base + found->start,
                             found->end - found->start};
}
