#include "audit/rtld/got_calls.h"

#include "audit/base/pattern.h"
#include "audit/rtld/detail_tables.h"
#include "audit/rtld/got_slots.h"

#ifdef __x86_64__
#define RELOCATION_GOT R_X86_64_GLOB_DAT
#define RELOCATION_PLT R_X86_64_JUMP_SLOT
#define RELOCATION_POINTER R_X86_64_64
#else
#define RELOCATION_GOT R_AARCH64_GLOB_DAT
#define RELOCATION_PLT R_AARCH64_JUMP_SLOT
#define RELOCATION_POINTER R_AARCH64_ABS64
#endif

/* Their callers avoid the PLT since they count on registers that it may change. */
#define WITH_OWN_CONVENTIONS "__svml_* __regcall*"

/* Every object refers to these, and hardly any defines them. */
#define OF_START_FILES "__gmon_start__ _ITM_*registerTMCloneTable _Jv_RegisterClasses"

RARE static struct span name_of(const struct image *image, const Elf64_Rela *relocation)
{
    const Elf64_Sym *symbol = image_symbol_at(image, ELF64_R_SYM(relocation->r_info));
    const char *name = symbol ? image_string(image, symbol->st_name) : NULL;
    return span_head(span_of(name), FUNCTION_NAME_SIZE_MAX);
}

/* A symbol has no type if its library was left out of the link, as Python is for its modules. */
RARE static bool may_be_function(const struct image *image, const Elf64_Sym *symbol)
{
    if (ELF64_ST_TYPE(symbol->st_info) != STT_NOTYPE)
        return symbol_is_function(symbol);
    for (const struct link_map *map = image->map->l_prev; map; map = map->l_prev) {
        struct image earlier = image_of(map);
        const Elf64_Sym *found = image_symbol(&earlier, image_string(image, symbol->st_name));
        if (found)
            return symbol_is_function(found);
    }
    struct span name = span_of(image_string(image, symbol->st_name));
    return symbol->st_shndx == SHN_UNDEF && !pattern_list_matches(SPAN(OF_START_FILES), name);
}

RARE static bool is_missed(const struct image *image, const Elf64_Rela *relocation,
                           const struct timer_interface *timer)
{
    struct span name = name_of(image, relocation);
    return name.size && timer->may_miss(name) &&
           may_be_function(image, image_symbol_at(image, ELF64_R_SYM(relocation->r_info)));
}

/* The code is read only if the user has named a function that has a slot. */
RARE static bool find_slots(const struct image *image, const Elf64_Rela *relocations, size_t count,
                            const struct timer_interface *timer, struct got_slots *slots)
{
    uintptr_t first = UINTPTR_MAX;
    uintptr_t last = 0;
    bool is_needed = false;
    for (const Elf64_Rela *next = relocations; next < relocations + count; next++) {
        if (ELF64_R_TYPE(next->r_info) != RELOCATION_GOT)
            continue;
        first = next->r_offset < first ? next->r_offset : first;
        last = next->r_offset > last ? next->r_offset : last;
        is_needed = is_needed || is_missed(image, next, timer);
    }
    return is_needed && got_slots_read(image, first, last, slots);
}

RARE static void bind_as_plt(const struct image *image, Elf64_Rela *relocations, size_t count,
                             const struct timer_interface *timer, const struct got_slots *slots)
{
    if (!image_unlock(image, relocations))
        return;
    for (Elf64_Rela *next = relocations; next < relocations + count; next++) {
        if (ELF64_R_TYPE(next->r_info) != RELOCATION_GOT ||
            !got_slot_is_only_called(slots, next->r_offset))
            continue;
        struct span name = name_of(image, next);
        if (timer->interest_in(name, 0) != TIMER_IGNORES &&
            !pattern_list_matches(SPAN(WITH_OWN_CONVENTIONS), name))
            next->r_info = ELF64_R_INFO(ELF64_R_SYM(next->r_info), RELOCATION_PLT);
    }
    image_lock(image, relocations);
}

RARE static void note_pointers(const struct image *image, const Elf64_Rela *relocations,
                               size_t count, const struct timer_interface *timer)
{
    uint64_t previous = 0; /* linkers sort them by symbol, and C++ has many for each */
    for (const Elf64_Rela *next = relocations; next < relocations + count; next++) {
        uint64_t type = ELF64_R_TYPE(next->r_info);
        bool is_pointer = type == RELOCATION_GOT || type == RELOCATION_POINTER;
        if (is_pointer && next->r_info != previous && is_missed(image, next, timer))
            timer->note_pointer(name_of(image, next));
        previous = next->r_info;
    }
}

void got_calls_expose(const struct image *image, const struct timer_interface *timer)
{
    struct span table = image_relocations(image);
    Elf64_Rela *relocations = (Elf64_Rela *)table.data;
    size_t count = table.size / sizeof *relocations;
    struct got_slots slots;
    if (find_slots(image, relocations, count, timer, &slots)) {
        bind_as_plt(image, relocations, count, timer, &slots);
        got_slots_release(&slots);
    }
    note_pointers(image, relocations, count, timer);
}
