#include "linkstamp/elf/calls.h"

#include <string.h>

#include "audit/base/pattern.h"
#include "linkstamp/base/digest.h"

/* What a compiler calls for the language's sake, from nearly every function. */
#define RUNTIME_NAMES \
    SPAN("_ZNS* _ZNKS* _ZS* _ZT* _Zn* _Zd* __* _Unwind_* _gfortran_* mem* str* *alloc free")

/* One object, while its relocations are read. */
struct reading {
    struct calls *calls;
    const struct object *object;
    unsigned machine;
    const char **wanted; /* for each global symbol */
    struct symbol *functions;
    size_t function_count;
};

static const char *intern(struct calls *calls, struct span name)
{
    uint64_t *number = name_table_add(&calls->numbers, name);
    if (!*number) {
        strings_add(&calls->names, name);
        *number = calls->names.count;
    }
    return calls->names.items[*number - 1];
}

/* A function's first object is always read, so that only callers are ever left out. */
static bool has_room(const struct calls *calls, struct span function, struct effort *effort)
{
    if (calls->count < RUNTIME_CALLS_MAX || !name_table_find(&calls->numbers, function) ||
        (calls->count < CALLS_MAX && !pattern_list_matches(RUNTIME_NAMES, function)))
        return true;
    effort_note_unread(effort, "callers",
                       calls->count < CALLS_MAX ? "too many call the language's runtime"
                                                : "there are too many");
    return false;
}

static void add_call(struct calls *calls, struct call call)
{
    const char *key[] = {call.function, call.caller};
    uint64_t *number = name_table_add(&calls->seen, BYTES_OF(key));
    if (!*number) {
        *APPEND(calls->edges, calls->count) = call;
        *number = calls->count;
    }
    calls->edges[*number - 1].is_branch |= call.is_branch;
}

static int compare_places(const void *left, const void *right)
{
    const struct symbol *a = left;
    const struct symbol *b = right;
    if (a->section != b->section)
        return a->section < b->section ? -1 : 1;
    if (a->address != b->address)
        return a->address < b->address ? -1 : 1;
    return span_compare(b->name, a->name); /* of aliases, the first by name stands last */
}

static void list_functions(struct reading *reading)
{
    struct symbol symbol;
    for (size_t index = 1; index < reading->object->table.count; index++)
        if (symbol_at(&reading->object->table, index, &symbol) && symbol.is_defined &&
            symbol.is_function)
            *APPEND(reading->functions, reading->function_count) = symbol;
    if (reading->function_count)
        qsort(reading->functions, reading->function_count, sizeof symbol, compare_places);
}

static const char *function_at(const struct reading *reading, size_t section, uint64_t address)
{
    struct symbol place = {.section = section, .address = address};
    size_t low = 0;
    for (size_t high = reading->function_count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (compare_places(&reading->functions[middle], &place) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    const struct symbol *found = low ? &reading->functions[low - 1] : NULL;
    if (!found || found->section != section ||
        (found->size && address - found->address >= found->size))
        return NULL;
    return intern(reading->calls, found->name);
}

static bool is_branch(unsigned machine, uint64_t type)
{
    if (machine == EM_AARCH64)
        return type == R_AARCH64_CALL26 || type == R_AARCH64_JUMP26;
    return (machine == EM_X86_64 && type == R_X86_64_PLT32) ||
           (machine == EM_386 && type == R_386_PLT32);
}

static bool relocation_at(Elf_Data *data, int index, GElf_Rela *relocation)
{
    if (!data || data->d_type == ELF_T_RELA)
        return gelf_getrela(data, index, relocation) != NULL;
    GElf_Rel plain = {0, 0};
    bool exists = gelf_getrel(data, index, &plain) != NULL;
    *relocation = (GElf_Rela){plain.r_offset, plain.r_info, 0};
    return exists;
}

static void read_relocations(struct reading *reading, Elf_Scn *section, size_t target)
{
    GElf_Shdr header;
    if (!gelf_getshdr(elf_getscn(reading->object->elf, target), &header) ||
        !(header.sh_flags & SHF_ALLOC))
        return;
    const struct symbol_table *table = &reading->object->table;
    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Rela relocation;
    for (int i = 0; relocation_at(data, i, &relocation); i++) {
        size_t index = GELF_R_SYM(relocation.r_info);
        const char *function = index >= table->first_global && index < table->count
                                   ? reading->wanted[index - table->first_global]
                                   : NULL;
        if (function)
            add_call(reading->calls,
                     (struct call){function, function_at(reading, target, relocation.r_offset),
                                   is_branch(reading->machine, GELF_R_TYPE(relocation.r_info))});
    }
}

static void read_machine_code(struct reading *reading)
{
    Elf *elf = reading->object->elf;
    GElf_Ehdr file;
    reading->machine = gelf_getehdr(elf, &file) ? file.e_machine : EM_NONE;
    list_functions(reading);
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) &&
            (header.sh_type == SHT_RELA || header.sh_type == SHT_REL))
            read_relocations(reading, section, header.sh_info);
    free(reading->functions);
}

void calls_read(struct calls *calls, const struct object *object, struct call_filter filter,
                struct effort *effort)
{
    const struct symbol_table *table = &object->table;
    AUTO_FREE const char **wanted =
        must(calloc(table->count - table->first_global + 1, sizeof *wanted));
    bool wants_any = false;
    struct symbol symbol;
    for (size_t cursor = 0; object_next_symbol(object, &cursor, &symbol);) {
        if (symbol.is_defined || !filter.is_wanted(filter.context, symbol.name) ||
            !has_room(calls, symbol.name, effort))
            continue;
        wants_any = true;
        if (table->count)
            wanted[cursor - 1] = intern(calls, symbol.name);
        else
            add_call(calls, (struct call){intern(calls, symbol.name), NULL, false});
    }
    if (wants_any && table->count)
        read_machine_code(&(struct reading){calls, object, .wanted = wanted});
    if (object->is_lto && !table->count)
        effort_note_unread(effort, "callers", "objects compiled for LTO do not show them");
    if (object->gcc_symbols.size && !table->count)
        effort_note_unread(effort, "functions",
                           "gcc's objects for LTO hide built-ins such as puts");
}

static int compare_calls(const void *left, const void *right)
{
    const struct call *a = left;
    const struct call *b = right;
    if (a->function != b->function)
        return strcmp(a->function, b->function);
    return strcmp(a->caller ? a->caller : "", b->caller ? b->caller : "");
}

void calls_sort(struct calls *calls)
{
    if (calls->count)
        qsort(calls->edges, calls->count, sizeof *calls->edges, compare_calls);
}

void calls_release(struct calls *calls)
{
    free(calls->edges);
    name_table_release(&calls->seen);
    name_table_release(&calls->numbers);
    strings_release(&calls->names);
}
