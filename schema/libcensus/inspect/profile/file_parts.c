#include "schema/libcensus/inspect/profile/file_parts.h"

#include <string.h>

#include "audit/record/reader.h"
#include "audit/record/samples.h"
#include "linkstamp/base/path.h"
#include "linkstamp/elf/stamp.h"
#include "linkstamp/elf/symbols.h"
#include "linkstamp/families/families.h"
#include "schema/libcensus/util/map.h"

enum {
    SYMBOLS_SIZE_MAX = 6 << 20, /* a larger table is no numerical library's */
    /* A library is of its families if one in so many names has one; or so many, as with OpenBLAS.
     */
    FAMILIES_SHARE_MIN = 4,
    FAMILIES_NAMES_MIN = 1000,
    FAMILY_SHARE_MIN = 20, /* of those names, for each family */
};

struct tally {
    const char *family;
    size_t count;
};

/* The families of a library's names. Start from all zero. */
struct poll {
    struct map tallies;
    size_t names;
    size_t with_family;
};

static const char *add_name(struct poll *poll, struct span name)
{
    static struct families families;
    if (!families.count)
        families_add_built_in(&families);
    AUTO_FREE char *text = span_to_string(name);
    const char *family = families_find(&families, text);
    poll->names++;
    if (!family)
        return NULL;
    bool is_new;
    struct tally *tally = map_get(&poll->tallies, span_of(family), sizeof *tally, &is_new);
    tally->family = family;
    tally->count++;
    poll->with_family++;
    return family;
}

/* Releases the poll. The result is the caller's to free. */
static char *close_poll(struct poll *poll)
{
    AUTO(strings_release) struct strings names = {0};
    bool has_families = poll->with_family * FAMILIES_SHARE_MIN >= poll->names ||
                        poll->with_family >= FAMILIES_NAMES_MIN;
    for (size_t i = 0; has_families && i < poll->tallies.count; i++) {
        const struct tally *tally = poll->tallies.values[i];
        if (tally->count * FAMILY_SHARE_MIN >= poll->with_family)
            strings_add(&names, span_of(tally->family));
    }
    map_release(&poll->tallies);
    if (!names.count)
        return NULL;
    strings_sort_unique(&names);
    AUTO(buffer_release) struct buffer text = {0};
    FILE *stream = buffer_open(&text);
    for (size_t i = 0; i < names.count; i++)
        fprintf(stream, "%s%s", i ? " or " : "", names.items[i]);
    return buffer_take(&text);
}

/* Members are often named after their function, as dgemm.o is. */
static char *family_of_archive(struct span fields)
{
    struct poll of_members = {0};
    struct poll of_calls = {0};
    for (struct field field; field_next(&fields, &field);) {
        if (field.tag == FIELD_MEMBER)
            add_name(&of_members, span_take_until(&field.value, '.'));
        else if (field.tag == FIELD_FUNCTION)
            add_name(&of_calls, field_find(field.value, FIELD_NAME));
    }
    AUTO_FREE char *by_members = close_poll(&of_members);
    AUTO_FREE char *by_calls = close_poll(&of_calls);
    return by_members ? TAKE(by_members) : TAKE(by_calls);
}

/* A relative path is from where it was linked, which the stamp does not say. Most binaries stay
 * there. */
static void add_archive(struct file_parts *parts, struct span fields, const char *holder)
{
    struct span code = field_find(fields, FIELD_CODE);
    struct span id = span_head(field_find(fields, FIELD_CONTENT_ID), BUILD_ID_SIZE_MAX);
    if (!code.size)
        return;
    AUTO_FREE char *directory = path_directory(holder);
    struct held_archive *archive = must(malloc(sizeof *archive));
    *archive =
        (struct held_archive){path_normalize(field_find(fields, FIELD_PATH), span_of(directory)),
                              span_to_string(id), id.size, family_of_archive(fields)};
    parts->archives = grow_for_append(parts->archives, parts->archive_count, sizeof(void *));
    parts->archives[parts->archive_count++] = archive;
    const struct code_range *ranges = (const void *)code.data;
    for (size_t i = 0; i < code.size / sizeof *ranges; i++)
        *APPEND(parts->of_archives.items, parts->of_archives.count) =
            (struct code_part){ranges[i].address, ranges[i].size, archive};
}

static void read_stamp(struct file_parts *parts, const struct binary *binary)
{
    AUTO_FREE char *provenance = NULL;
    size_t size = 0;
    struct error ignored;
    if (!stamp_read(binary, &provenance, &size, &ignored) || !provenance) {
        parts->is_unsplit = binary_identity(binary).stamp_id.size > 0;
        return;
    }
    struct span rest = {provenance, size};
    bool has_archives = field_find(rest, FIELD_ARCHIVE).size > 0;
    for (struct span fields; field_next_tagged(&rest, FIELD_ARCHIVE, &fields);)
        add_archive(parts, fields, binary->path);
    parts->is_unsplit = has_archives && !parts->archive_count;
}

static bool is_small(const struct binary *binary, const char *symbols, const char *names)
{
    GElf_Shdr of_symbols;
    GElf_Shdr of_names;
    return binary_section(binary, symbols, &of_symbols) &&
           binary_section(binary, names, &of_names) &&
           of_symbols.sh_size + of_names.sh_size <= SYMBOLS_SIZE_MAX;
}

static void read_families(struct file_parts *parts, const struct binary *binary)
{
    bool is_shared = strcmp(binary_kind(binary), "shared") == 0;
    if (is_shared ? !is_small(binary, ".dynsym", ".dynstr")
                  : !is_small(binary, ".symtab", ".strtab"))
        return;
    struct symbol_table table = symbol_table_of(binary->elf, is_shared ? SHT_DYNSYM : SHT_SYMTAB);
    struct poll poll = {0};
    for (size_t i = table.first_global; i < table.count; i++) {
        struct symbol symbol;
        if (!symbol_at(&table, i, &symbol) || !symbol.is_defined || !symbol.is_function)
            continue;
        const char *family = add_name(&poll, symbol.name);
        if (family)
            *APPEND(parts->of_families.items, parts->of_families.count) =
                (struct code_part){symbol.address, symbol.size, family};
    }
    AUTO_FREE char *family = close_poll(&poll);
    if (is_shared)
        parts->family = TAKE(family);
}

static int compare_parts(const void *a, const void *b)
{
    const struct code_part *one = a;
    const struct code_part *other = b;
    return (one->address > other->address) - (one->address < other->address);
}

static void sort_parts(struct code_parts *parts)
{
    if (parts->count)
        qsort(parts->items, parts->count, sizeof *parts->items, compare_parts);
}

void file_parts_read(struct file_parts *parts, const struct binary *binary, bool with_families)
{
    read_stamp(parts, binary);
    if (with_families)
        read_families(parts, binary);
    sort_parts(&parts->of_archives);
    sort_parts(&parts->of_families);
}

static int compare_with_part(const void *key, const void *item)
{
    uint64_t address = *(const uint64_t *)key;
    const struct code_part *part = item;
    if (address < part->address)
        return -1;
    return address - part->address >= part->size;
}

static const void *owner_at(const struct code_parts *parts, uint64_t address)
{
    const struct code_part *part = parts->count ? bsearch(&address, parts->items, parts->count,
                                                          sizeof *part, compare_with_part)
                                                : NULL;
    return part ? part->owner : NULL;
}

const struct held_archive *file_parts_archive(const struct file_parts *parts, uint64_t address)
{
    return owner_at(&parts->of_archives, address);
}

const char *file_parts_family(const struct file_parts *parts, uint64_t address)
{
    const char *of_function = owner_at(&parts->of_families, address);
    const struct held_archive *archive = file_parts_archive(parts, address);
    if (of_function)
        return of_function;
    return archive ? archive->family : parts->family;
}

void file_parts_release(struct file_parts *parts)
{
    for (size_t i = 0; i < parts->archive_count; i++) {
        free(parts->archives[i]->path);
        free(parts->archives[i]->content_id);
        free(parts->archives[i]->family);
        free(parts->archives[i]);
    }
    free(parts->archives);
    free(parts->of_archives.items);
    free(parts->of_families.items);
    free(parts->family);
}
