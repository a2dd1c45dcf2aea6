#include "schema/libcensus/inspect/stacks/symbols.h"

#include <dwarf.h>
#include <string.h>

#include "linkstamp/base/digest.h"
#include "schema/libcensus/util/map.h"

enum {
    NESTING_MAX = 64
};

/* From libstdc++, which has no header for C. */
char *demangle(const char *name, char *buffer, size_t *size, int *status) __asm__("__cxa_demangle");

/* A file, as the first process that had it has mapped it. */
struct build {
    Dwfl_Module *module;
    uint64_t start;
    struct map places; /* struct frames, by offset */
};

/* The functions around an address, the outermost first. */
struct scopes {
    Dwarf_Die items[NESTING_MAX];
    size_t count;
};

static struct map builds;

static bool may_hold_functions(int tag)
{
    return tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_subprogram ||
           tag == DW_TAG_class_type || tag == DW_TAG_structure_type || tag == DW_TAG_lexical_block;
}

/* dwarf_getscopes misses functions in namespaces and modules, and those that are inside others. */
// NOLINTNEXTLINE(misc-no-recursion): up to NESTING_MAX
static bool find_scopes(Dwarf_Die *parent, uint64_t address, size_t depth, struct scopes *scopes)
{
    Dwarf_Die child;
    if (depth == NESTING_MAX || dwarf_child(parent, &child) != 0)
        return false;
    do {
        int tag = dwarf_tag(&child);
        bool is_function = tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine;
        if (is_function && dwarf_haspc(&child, address) > 0) {
            scopes->items[scopes->count++] = child;
            find_scopes(&child, address, depth + 1, scopes);
            return true;
        }
        if (may_hold_functions(tag) && find_scopes(&child, address, depth + 1, scopes))
            return true;
    } while (dwarf_siblingof(&child, &child) == 0);
    return false;
}

/* clang writes no .debug_aranges, so the units themselves may have to be asked. */
static Dwarf_Die *find_unit(Dwfl_Module *module, uint64_t address, Dwarf_Addr *bias)
{
    Dwarf_Die *unit = dwfl_module_addrdie(module, address, bias);
    if (unit && dwarf_haspc(unit, address - *bias) > 0)
        return unit;
    unit = NULL;
    while ((unit = dwfl_module_nextcu(module, unit, bias)))
        if (dwarf_haspc(unit, address - *bias) > 0)
            return unit;
    return NULL;
}

char *symbols_readable_name(const char *symbol)
{
    struct span rest = span_of(symbol);
    AUTO_FREE char *name = span_to_string(span_take_until(&rest, '@'));
    char *plain = strncmp(name, "_Z", 2) == 0 ? demangle(name, NULL, NULL, NULL) : NULL;
    return plain ? plain : TAKE(name);
}

/* Only the mangled name of C++ has the class and the namespace. */
static const char *name_of_scope(Dwarf_Die *scope)
{
    Dwarf_Attribute attribute;
    const char *linked =
        dwarf_formstring(dwarf_attr_integrate(scope, DW_AT_linkage_name, &attribute));
    if (linked && strncmp(linked, "_Z", 2) == 0)
        return linked;
    return dwarf_formstring(dwarf_attr_integrate(scope, DW_AT_name, &attribute));
}

/* In stripped code, the nearest symbol is often that of another function. */
static const char *name_of_symbol(Dwfl_Module *module, uint64_t address)
{
    GElf_Off offset;
    GElf_Sym symbol;
    const char *name = dwfl_module_addrinfo(module, address, &offset, &symbol, NULL, NULL, NULL);
    return name && offset < symbol.st_size ? name : NULL;
}

struct source {
    const char *file;
    uint64_t line;
};

static struct source source_at(Dwarf_Die *unit, uint64_t address)
{
    Dwarf_Line *line = dwarf_getsrc_die(unit, address);
    int number = 0;
    if (!line || dwarf_lineno(line, &number) != 0 || number <= 0)
        return (struct source){NULL, 0};
    return (struct source){dwarf_linesrc(line, NULL, NULL), (uint64_t)number};
}

static struct source source_of_call(Dwarf_Die *unit, Dwarf_Die *inlined)
{
    Dwarf_Attribute attribute;
    Dwarf_Word file;
    Dwarf_Word line;
    Dwarf_Files *files;
    if (dwarf_formudata(dwarf_attr(inlined, DW_AT_call_file, &attribute), &file) != 0 ||
        dwarf_formudata(dwarf_attr(inlined, DW_AT_call_line, &attribute), &line) != 0 ||
        dwarf_getsrcfiles(unit, &files, NULL) != 0)
        return (struct source){NULL, 0};
    return (struct source){dwarf_filesrc(files, file, NULL, NULL), line};
}

static void look_up(Dwfl_Module *module, uint64_t address, struct span library,
                    struct frames *frames)
{
    Dwarf_Addr bias = 0;
    Dwarf_Die *unit = find_unit(module, address, &bias);
    struct scopes scopes = {.count = 0};
    struct source source = {NULL, 0};
    if (unit) {
        find_scopes(unit, address - bias, 0, &scopes);
        source = source_at(unit, address - bias);
    }
    dwfl_module_getelf(module, &bias);
    do {
        Dwarf_Die *scope = scopes.count ? &scopes.items[--scopes.count] : NULL;
        const char *name = scope ? name_of_scope(scope) : NULL;
        AUTO_FREE char *function =
            symbols_readable_name(name ? name : name_of_symbol(module, address));
        frames_add(frames, frame_of(span_of(function), span_basename(span_of(source.file)),
                                    source.line, library, address - bias));
        if (scopes.count)
            source = source_of_call(unit, scope);
    } while (scopes.count);
}

static struct span library_name(const char *path)
{
    struct span name = span_basename(span_of(path));
    if (span_starts_with(name, SPAN("[vdso")))
        return SPAN("[vdso]");
    return span_head(name, span_search(name, SPAN(" (deleted)")));
}

bool symbols_add_frames(Dwfl *dwfl, uint64_t address, struct frames *frames)
{
    Dwfl_Module *module = dwfl_addrmodule(dwfl, address);
    Dwarf_Addr start = 0;
    Dwarf_Addr end = 0;
    const char *path = dwfl_module_info(module, NULL, &start, &end, NULL, NULL, NULL, NULL);
    if (!path || address < start || address >= end) {
        frames_add(frames, frame_named(""));
        return false;
    }
    Dwarf_Addr unused;
    const unsigned char *id = NULL;
    int id_size =
        dwfl_module_getelf(module, &unused) ? dwfl_module_build_id(module, &id, &unused) : 0;
    struct span library = library_name(path);
    AUTO(buffer_release) struct buffer key = {0};
    fprintf(buffer_open(&key), "%.*s/%s", SPAN_ARGUMENTS(library), id_size > 0 ? "" : path);
    if (id_size > 0)
        fwrite(id, 1, (size_t)id_size, key.stream);

    bool is_new_build;
    struct build *build = map_get(&builds, buffer_span(&key), sizeof *build, &is_new_build);
    if (is_new_build)
        *build = (struct build){.module = module, .start = start};
    uint64_t offset = address - start;
    bool is_new_place;
    struct frames *found = map_get(&build->places, BYTES_OF(offset), sizeof *found, &is_new_place);
    if (is_new_place)
        look_up(build->module, build->start + offset, library, found);
    for (size_t i = 0; i < found->count; i++)
        frames_add(frames, found->items[i]);
    return is_new_build;
}
