#include "audit/rtld/guard.h"

#include "audit/rtld/image.h"
#include "audit/rtld/process.h"
#include "audit/rtld/restart.h"

enum {
    AUDITOR_ROOM = 288, /* what glibc adds to static TLS for an auditor, and ours does not use */
    UNDECIDED_MAX = 64,
    WANTED_MAX = 32,
#ifdef __aarch64__
    STATIC_ALIGNMENT = 16,
#else
    STATIC_ALIGNMENT = 64,
#endif
};

static struct {
    const struct link_map *main_map;
    size_t needed;    /* bytes of static TLS for the libraries so far */
    size_t alignment; /* the most that the loader's block offers */
    bool needs_plain_loader;
    bool counts_everything; /* a table below is full */
    size_t undecided_count;
    size_t wanted_count;
    /* Libraries with TLS that nothing has asked to be static so far. */
    const struct link_map *undecided[UNDECIDED_MAX];
    /* Variables that some object reaches by a fixed offset. */
    const char *wanted[WANTED_MAX];
} guard;

/* How one object reaches TLS. */
struct usage {
    bool own_by_offset;
    bool by_descriptor;
    bool by_module;
};

static void count_as_static(const ElfW(Phdr) * tls)
{
    size_t alignment = tls->p_align ? tls->p_align : 1;
    guard.needed = (guard.needed + tls->p_memsz + alignment - 1) & ~(alignment - 1);
    guard.needs_plain_loader |= alignment > guard.alignment;
}

/* Counts the undecided libraries that define `variable`; with NULL, all of them. */
static void count_definers(const char *variable)
{
    for (size_t i = guard.undecided_count; i-- > 0;) {
        struct image library = image_of(guard.undecided[i]);
        if (variable && !image_symbol(&library, variable))
            continue;
        count_as_static(image_segment(&library, PT_TLS));
        guard.undecided[i] = guard.undecided[--guard.undecided_count];
    }
}

static void want(const char *variable)
{
    for (size_t i = 0; i < guard.wanted_count; i++)
        if (span_equals(span_of(guard.wanted[i]), span_of(variable)))
            return;
    if (guard.wanted_count < WANTED_MAX)
        guard.wanted[guard.wanted_count++] = variable;
    else
        guard.counts_everything = true;
    count_definers(guard.counts_everything ? NULL : variable);
}

static void note_relocation(void *context, enum tls_relocation kind, const char *symbol)
{
    struct usage *usage = context;
    usage->by_module |= kind == TLS_MODULE;
    usage->by_descriptor |= kind == TLS_DESCRIPTOR;
    usage->own_by_offset |= kind == TLS_STATIC_OFFSET && !symbol;
    if (symbol)
        want(symbol);
}

static bool must_be_static(const struct image *library, const ElfW(Phdr) * tls,
                           const struct usage *usage)
{
    if (usage->own_by_offset || (image_dynamic(library, DT_FLAGS) & DF_STATIC_TLS) ||
        guard.counts_everything || guard.undecided_count == UNDECIDED_MAX)
        return true;
    /* A descriptor that fits takes the room that another library needs. */
    if (usage->by_descriptor && tls->p_align <= guard.alignment &&
        tls->p_memsz <= restart_optional_tls())
        return true;
    for (size_t i = 0; i < guard.wanted_count; i++)
        if (image_symbol(library, guard.wanted[i]))
            return true;
    return false;
}

/* Dynamic TLS is allocated with malloc on first use, so a malloc that uses it never returns. */
static bool is_allocator_with_dynamic_tls(const struct image *image, const struct usage *usage)
{
    return (usage->by_module || usage->by_descriptor) && image_symbol(image, "malloc") &&
           !image_symbol(image, "gnu_get_libc_version");
}

void guard_inspect(const struct link_map *map)
{
    struct image image = image_of(map);
    const ElfW(Phdr) *tls = image_segment(&image, PT_TLS);
    bool is_main = !guard.main_map;
    if (is_main) { /* its own TLS is laid out already */
        guard.main_map = map;
        guard.alignment = tls && tls->p_align > STATIC_ALIGNMENT ? tls->p_align : STATIC_ALIGNMENT;
    }

    struct usage usage = {false, false, false};
    image_visit_tls_relocations(&image, note_relocation, &usage);
    guard.needs_plain_loader |= is_allocator_with_dynamic_tls(&image, &usage);
    if (tls && tls->p_memsz && !is_main) {
        if (must_be_static(&image, tls, &usage))
            count_as_static(tls);
        else
            guard.undecided[guard.undecided_count++] = map;
    }

    if (guard.needs_plain_loader)
        restart_without_auditor(guard.main_map);
    if (guard.needed > AUDITOR_ROOM + restart_added_tls()) {
        restart_with_more_tls(guard.main_map, guard.needed);
        restart_without_auditor(guard.main_map);
    }
}
