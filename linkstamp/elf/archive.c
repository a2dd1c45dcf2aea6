#include "linkstamp/elf/archive.h"

#include <ar.h>
#include <fcntl.h>
#include <string.h>

#define THIN_MAGIC "!<thin>\n"

#ifndef SHF_GNU_RETAIN
#define SHF_GNU_RETAIN (1U << 21)
#endif

enum {
    NAME_TABLE_SIZE_MAX = 64 << 20
};

/* libelf does not read thin archives. Their names all stand in the table "//", after the index. */
static char *read_name_table(int fd, size_t *size)
{
    char magic[SARMAG];
    if (read(fd, magic, sizeof magic) != sizeof magic || memcmp(magic, THIN_MAGIC, SARMAG) != 0)
        return NULL;
    struct ar_hdr header;
    while (read(fd, &header, sizeof header) == sizeof header && header.ar_name[0] == '/') {
        struct span digits = {header.ar_size, sizeof header.ar_size};
        uint64_t number;
        if (!span_to_number(span_take_until(&digits, ' '), &number))
            return NULL;
        if (header.ar_name[1] == '/') {
            *size = number;
            AUTO_FREE char *table = number <= NAME_TABLE_SIZE_MAX ? must(malloc(number + 1)) : NULL;
            return table && read(fd, table, number) == (ssize_t)number ? TAKE(table) : NULL;
        }
        if (is_digit(header.ar_name[1]) || lseek(fd, (off_t)(number + number % 2), SEEK_CUR) < 0)
            return NULL;
    }
    return NULL;
}

void archive_thin_members(const char *path, struct strings *members)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    size_t size = 0;
    AUTO_FREE char *table = fd < 0 ? NULL : read_name_table(fd, &size);
    int folder_size = (int)(span_basename(span_of(path)).data - path);
    for (struct span rest = {table, table ? size : 0}; rest.size;) {
        struct span name = span_take_until(&rest, '\n');
        if (!span_ends_with(name, SPAN("/")))
            continue;
        name.size--;
        AUTO_FREE char *member =
            format("%.*s%.*s", name.data[0] == '/' ? 0 : folder_size, path, SPAN_ARGUMENTS(name));
        strings_add(members, span_of(member));
    }
}

static bool defines_any(Elf *object, Elf_Scn *section, const GElf_Shdr *header,
                        const struct symbol_set *output)
{
    Elf_Data *table = elf_getdata(section, NULL);
    GElf_Sym symbol;
    for (int i = (int)header->sh_info; gelf_getsym(table, i, &symbol); i++) {
        const char *name = elf_strptr(object, header->sh_link, symbol.st_name);
        /* LTO leaves no trace of what it inlined, so such a member is given the doubt. */
        if (name && symbol.st_shndx != SHN_UNDEF &&
            (symbol_set_contains(output, name) || strcmp(name, "__gnu_lto_slim") == 0))
            return true;
    }
    return false;
}

/* A member survives by a global symbol, or by a section that the linker never collects. */
static bool survives(Elf *object, const struct symbol_set *output)
{
    if (elf_kind(object) != ELF_K_ELF)
        return true;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(object, section));) {
        if (!gelf_getshdr(section, &header) || header.sh_type == SHT_INIT_ARRAY ||
            header.sh_type == SHT_FINI_ARRAY || header.sh_type == SHT_PREINIT_ARRAY ||
            (header.sh_flags & SHF_GNU_RETAIN) ||
            (header.sh_type == SHT_SYMTAB && defines_any(object, section, &header, output)))
            return true;
    }
    return false;
}

static bool find_survivors(const char *path, const struct symbol_set *output,
                           const struct strings *members, struct strings *survivors)
{
    struct error ignored;
    AUTO(binary_close) struct binary archive = BINARY_CLOSED;
    if (!binary_open(&archive, path, ELF_C_READ_MMAP, ELF_K_AR, &ignored))
        return false;
    Elf_Cmd command = ELF_C_READ_MMAP;
    for (Elf *member; (member = elf_begin(archive.fd, command, archive.elf)); elf_end(member)) {
        const Elf_Arhdr *header = elf_getarhdr(member);
        if (header && strings_contain_sorted(members, header->ar_name) && survives(member, output))
            strings_add(survivors, span_of(header->ar_name));
        command = elf_next(member);
    }
    return true;
}

static void find_thin_survivors(const struct symbol_set *output, const struct strings *members,
                                struct strings *survivors)
{
    for (size_t i = 0; i < members->count; i++) {
        struct error ignored;
        AUTO(binary_close) struct binary object = BINARY_CLOSED;
        if (!binary_open(&object, members->items[i], ELF_C_READ_MMAP, ELF_K_ELF, &ignored) ||
            survives(object.elf, output))
            strings_add(survivors, span_of(members->items[i]));
    }
}

bool archive_keep_survivors(const char *path, bool is_thin, const struct symbol_set *output,
                            struct strings *members)
{
    struct strings survivors = {NULL, 0};
    if (is_thin)
        find_thin_survivors(output, members, &survivors);
    else if (!find_survivors(path, output, members, &survivors))
        return false;
    strings_release(members);
    strings_sort_unique(&survivors);
    *members = survivors;
    return true;
}
