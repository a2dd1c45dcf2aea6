#include "linkstamp/wrap/code_ranges.h"

#include "linkstamp/elf/symbols.h"

enum {
    RANGES_MAX = 4096, /* of one archive */
};

/* A member of an archive. Both count from 1, so that all zero is none. */
struct origin {
    uint32_t archive;
    uint32_t member;
};

struct function {
    uint64_t address;
    uint32_t size;
    uint32_t symbol;
    struct origin origin;
    bool is_placed; /* else it is local, and may be of either neighbour */
};

struct functions {
    struct symbol_table table;
    struct function *items;
    size_t count;
};

/* The global names of the members that were taken. */
static void list_origins(const struct inputs *inputs, struct name_table *origins)
{
    for (size_t i = 0; i < inputs->archive_count; i++) {
        const struct input_archive *archive = &inputs->archives[i];
        struct archive_cursor cursor = {0};
        for (struct span name; archive_next_symbol(&archive->file, &cursor, &name);) {
            uint64_t *origin =
                archive->is_taken[cursor.member] ? name_table_add(origins, name) : NULL;
            if (origin && !*origin)
                *origin = (uint64_t)(i + 1) << 32 | (cursor.member + 1);
        }
    }
}

static int compare_functions(const void *a, const void *b)
{
    const struct function *one = a;
    const struct function *other = b;
    if (one->address != other->address)
        return one->address < other->address ? -1 : 1;
    return other->is_placed - one->is_placed;
}

static void list_functions(const struct findings *findings, const struct name_table *origins,
                           struct functions *functions)
{
    for (size_t i = 1; i < functions->table.count; i++) {
        struct symbol symbol;
        if (!symbol_at(&functions->table, i, &symbol) || !symbol.is_defined || !symbol.is_function)
            continue;
        struct span name = symbol_source_name(symbol.name);
        const uint64_t *origin = name_table_find(origins, name);
        bool is_own = origin && name_table_find(&findings->code->defined, name);
        struct function *function = APPEND(functions->items, functions->count);
        *function = (struct function){symbol.address, (uint32_t)symbol.size, (uint32_t)i,
                                      .is_placed = origin || i >= functions->table.first_global};
        if (origin && !is_own)
            function->origin = (struct origin){(uint32_t)(*origin >> 32), (uint32_t)*origin};
    }
    if (functions->count)
        qsort(functions->items, functions->count, sizeof *functions->items, compare_functions);
}

/* Gives this member those of the local functions that it defines. */
static void claim(const struct inputs *inputs, struct functions *functions, size_t first,
                  size_t end, struct origin origin)
{
    AUTO(member_object_close) struct member_object member = {0};
    if (!origin.archive || !archive_open_member(&inputs->archives[origin.archive - 1].file,
                                                origin.member - 1, &member))
        return;
    AUTO(name_table_release) struct name_table defined = {0};
    symbol_table_list(&member.object.table, &defined);
    for (size_t i = first; i < end; i++) {
        struct symbol symbol;
        if (symbol_at(&functions->table, functions->items[i].symbol, &symbol) &&
            symbol_is_listed_with_size(&defined, &symbol))
            functions->items[i].origin = origin;
    }
}

/* Linkers keep an archive's members together, so only where two archives meet must members be read.
 */
static void place_local_functions(const struct inputs *inputs, struct functions *functions)
{
    struct origin before = {0, 0};
    for (size_t first = 0; first < functions->count;) {
        size_t end = first;
        while (end < functions->count && !functions->items[end].is_placed)
            end++;
        struct origin after =
            end < functions->count ? functions->items[end].origin : (struct origin){0, 0};
        if (end > first && before.archive != after.archive) {
            claim(inputs, functions, first, end, before);
            claim(inputs, functions, first, end, after);
        }
        for (size_t i = first; i < end && before.archive == after.archive; i++)
            functions->items[i].origin = after;
        before = after;
        first = end + 1;
    }
}

static void add_ranges(struct inputs *inputs, const struct functions *functions)
{
    uint32_t previous = 0;
    for (size_t i = 0; i < functions->count; i++) {
        const struct function *function = &functions->items[i];
        if (i > 0 && function->address == function[-1].address)
            continue;
        uint32_t number = function->origin.archive;
        struct input_archive *archive = number ? &inputs->archives[number - 1] : NULL;
        if (archive && number != previous && archive->code_count == RANGES_MAX) {
            number = 0;
        } else if (archive) {
            if (number != previous)
                *APPEND(archive->code, archive->code_count) =
                    (struct code_range){function->address, 0};
            struct code_range *range = &archive->code[archive->code_count - 1];
            range->size = (uint32_t)(function->address + function->size - range->address);
        }
        previous = number;
    }
}

void code_ranges_find(struct findings *findings)
{
    struct functions functions = {.table = symbol_table_of(findings->output->elf, SHT_SYMTAB)};
    AUTO(name_table_release) struct name_table origins = {0};
    if (functions.table.count)
        list_origins(findings->inputs, &origins);
    if (!origins.count || effort_is_spent(findings->effort, "places of code"))
        return;
    list_functions(findings, &origins, &functions);
    place_local_functions(findings->inputs, &functions);
    add_ranges(findings->inputs, &functions);
    free(functions.items);
}
