#include "audit/rtld/timing.h"

#include "audit/rtld/detail.h"
#include "audit/rtld/detail_tables.h"
#include "audit/rtld/got_calls.h"
#include "audit/rtld/image.h"
#include "audit/rtld/process.h"
#include "audit/rtld/run.h"
#include "audit/rtld/trampoline.h"

/* The loader finds what a program needs through this public member, and all else by other ways. */
RARE static bool need_timer(struct timing *timing)
{
    struct link_map *map = timing->main_map;
    struct image image = image_of(map);
    const char *strings = image_string(&image, 0);
    size_t count = 1;
    while (map->l_ld[count - 1].d_tag != DT_NULL)
        count++;
    ElfW(Dyn) *copy = sys_map((count + 1) * sizeof *copy);
    if (!strings || !copy)
        return false;
    for (size_t i = 0; i < count; i++)
        copy[i] = map->l_ld[i];
    /* In place of the DT_NULL, since AddressSanitizer's library must stay the first. */
    copy[count - 1] = (ElfW(Dyn)){DT_NEEDED, {(uintptr_t)timing->path - (uintptr_t)strings}};
    timing->own_dynamic = map->l_ld;
    map->l_ld = copy;
    return true;
}

RARE static struct timing *new_timing(struct link_map *main_map)
{
    char **environment = process.environment;
    struct span socket_name = span_of(environment_value(environment, SPAN(RECORDER_VARIABLE)));
    if (!socket_name.size || !main_map->l_ld ||
        environment_value(environment, SPAN("LD_TRACE_LOADED_OBJECTS")))
        return NULL;
    struct timing *timing = sys_map(sizeof *timing + SYS_PATH_MAX + sizeof TIMER_NAME);
    if (!timing)
        return NULL;
    timing->main_map = main_map;
    timing->socket_name = socket_name;
    process_write_companion_path(timing->path, SPAN(TIMER_NAME));
    bool is_there = SYS_CALL(SYS_faccessat, AT_FDCWD, timing->path, R_OK) == 0;
    return is_there && need_timer(timing) ? timing : NULL;
}

void timing_prepare(struct link_map *main_map)
{
    if (!detail || !detail->users_functions.size || !detail->can_count)
        return;
    detail->timing = new_timing(main_map);
    if (detail->timing)
        points_offer();
}

RARE static bool defines_any(const struct image *image, const char (*names)[sizeof "mpi_init_f08_"],
                             size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (image_symbol(image, names[i]))
            return true;
    return false;
}

/* The loader then binds all callers to the new address, also those that la_symbind does not hear
 * of. */
RARE static void redirect_symbols(const struct image *image, uint32_t library)
{
    size_t count;
    ElfW(Sym) *symbols = image_open_symbols(image, &count);
    for (size_t i = 0; i < count; i++) {
        ElfW(Sym) *symbol = &symbols[i];
        if (symbol->st_shndx == SHN_UNDEF || ELF64_ST_TYPE(symbol->st_info) != STT_FUNC)
            continue;
        struct span name = span_of(image_string(image, symbol->st_name));
        if (!name.size)
            continue;
        uintptr_t address = image->map->l_addr + symbol->st_value;
        struct symbol_wish wish = detail->timing->timer->note_symbol(name, address);
        if (wish.is_always_bound)
            address = detail_bind_in_advance(address, name, library);
        else if (wish.replacement && detail->tables->libraries[library].is_libc)
            address = wish.replacement;
        if (address != image->map->l_addr + symbol->st_value)
            symbol->st_value = address - image->map->l_addr;
    }
    if (symbols)
        image_lock(image, symbols);
}

RARE static void describe_object(const struct link_map *map, uint32_t library)
{
    static const char of_mpi[][sizeof "mpi_init_f08_"] = {TIMER_MPI_SYMBOLS};
    static const char of_runtimes[][sizeof "mpi_init_f08_"] = {TIMER_RUNTIME_SYMBOLS};
    struct image image = image_of(map);
    struct timing_object object = {.base = map->l_addr, .start = UINT64_MAX};
    object.is_mpi = library && defines_any(&image, of_mpi, COUNT_OF(of_mpi));
    for (size_t i = 0; i < image.header_count; i++) {
        const ElfW(Phdr) *segment = &image.headers[i];
        if (segment->p_type != PT_LOAD)
            continue;
        if (object.start == UINT64_MAX)
            object.start = map->l_addr + segment->p_vaddr;
        object.end = map->l_addr + segment->p_vaddr + segment->p_memsz;
    }
    struct span path = span_of(map->l_name);
    if (map == detail->timing->main_map)
        path = run_executable();
    bool is_relative = path.size && path.data[0] != '/';
    detail->timing->timer->note_object(
        path, is_relative ? sys_getcwd(detail->for_library) : NO_SPAN, object);
    if (object.is_mpi || (library && defines_any(&image, of_runtimes, COUNT_OF(of_runtimes))))
        redirect_symbols(&image, library);
    got_calls_expose(&image, detail->timing->timer);
}

/* Those before it are mapped, but not yet relocated. */
RARE static void open_timer(const struct link_map *map)
{
    struct timing *timing = detail->timing;
    struct image image = image_of(map);
    const ElfW(Sym) *symbol = image_symbol(&image, TIMER_OPEN);
    timer_open_function *open = symbol ? (void *)(map->l_addr + symbol->st_value) : NULL;
    if (!open || !open(&timing->interface, TIMING_VERSION, timing->socket_name))
        return;
    timing->timer = &timing->interface;
    for (const struct link_map *earlier = timing->main_map; earlier; earlier = earlier->l_next)
        describe_object(earlier, earlier == timing->main_map ? 0 : detail_number_library(earlier));
}

void timing_note_object(const struct link_map *map, uint32_t library)
{
    const struct timing *timing = detail ? detail->timing : NULL;
    if (!timing)
        return;
    if (timing->timer)
        describe_object(map, library);
    else if (timing->own_dynamic && image_is_timer(map))
        open_timer(map);
}

void timing_start(void)
{
    struct timing *timing = detail ? detail->timing : NULL;
    if (!timing)
        return;
    timing->main_map->l_ld = timing->own_dynamic;
    timing->own_dynamic = NULL;
    if (timing->timer)
        timing->timer->start(trampoline_entrances());
}

void timing_note_trap(const siginfo_t *info, const ucontext_t *context)
{
#ifdef __x86_64__
    uintptr_t address = (uintptr_t)context->uc_mcontext.gregs[REG_RIP];
#else
    uintptr_t address = context->uc_mcontext.pc;
#endif
    if (detail_timer() && info->si_code > 0) /* and was not sent by a process */
        detail_timer()->note_trap(info->si_code, address);
}
