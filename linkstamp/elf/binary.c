#include "linkstamp/elf/binary.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "audit/record/notes.h"

enum {
    NOTES_SIZE_MAX = 1 << 20
};

/* libelf takes a file that ends before its tables for one without tables. */
static bool is_truncated(Elf *elf, uint64_t size)
{
    GElf_Ehdr header;
    if (!gelf_getehdr(elf, &header))
        return true;
    return header.e_phoff > size || header.e_shoff > size ||
           (uint64_t)header.e_phnum * header.e_phentsize > size - header.e_phoff ||
           (uint64_t)header.e_shnum * header.e_shentsize > size - header.e_shoff;
}

bool binary_open(struct binary *binary, const char *path, Elf_Cmd command, Elf_Kind kind,
                 struct error *error)
{
    *binary = (struct binary){path, -1, NULL};
    struct stat file;
    if (stat(path, &file) != 0)
        return FAIL(error, "cannot open %s: %m", path);
    if (!S_ISREG(file.st_mode))
        return FAIL(error, "%s is not a regular file; name a program or a library", path);
    binary->fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (binary->fd < 0)
        return FAIL(error, "cannot open %s: %m", path);
    elf_version(EV_CURRENT);
    binary->elf = elf_begin(binary->fd, command, NULL);
    if (!binary->elf)
        return FAIL(error, "%s is damaged: %s", path, elf_errmsg(-1));
    if (elf_kind(binary->elf) != kind)
        return FAIL(error, "%s is not %s", path,
                    kind == ELF_K_AR ? "an archive" : "an ELF program or shared library");
    if (kind == ELF_K_ELF && is_truncated(binary->elf, (uint64_t)file.st_size))
        return FAIL(error, "%s is cut short or damaged: its ELF tables lie past its end", path);
    return true;
}

void binary_close(struct binary *binary)
{
    elf_end(binary->elf);
    release_descriptor(&binary->fd);
    *binary = BINARY_CLOSED;
}

static struct span data_span(const Elf_Data *data)
{
    return data && data->d_buf ? (struct span){data->d_buf, data->d_size} : NO_SPAN;
}

/* Finds the next segment of this type from `*index` on, and steps past it. */
static bool next_segment(const struct binary *binary, uint32_t type, int *index, GElf_Phdr *segment)
{
    while (gelf_getphdr(binary->elf, (*index)++, segment))
        if (segment->p_type == type)
            return true;
    return false;
}

static bool next_section(const struct binary *binary, uint32_t type, Elf_Scn **section,
                         GElf_Shdr *header)
{
    while ((*section = elf_nextscn(binary->elf, *section)))
        if (gelf_getshdr(*section, header) && header->sh_type == type)
            return true;
    return false;
}

static struct span segment_bytes(const struct binary *binary, const GElf_Phdr *segment)
{
    return data_span(elf_getdata_rawchunk(binary->elf, (int64_t)segment->p_offset,
                                          segment->p_filesz, ELF_T_BYTE));
}

struct file_identity binary_identity(const struct binary *binary)
{
    struct file_identity file = {span_of(binary->path), NO_SPAN, NO_SPAN};
    GElf_Phdr segment;
    for (int index = 0; next_segment(binary, PT_NOTE, &index, &segment);)
        if (segment.p_filesz <= NOTES_SIZE_MAX)
            notes_identify(segment_bytes(binary, &segment), segment.p_align, &file);
    return file;
}

struct span binary_stamp_note(const struct binary *binary, uint32_t type, off_t *offset)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; next_section(binary, SHT_NOTE, &section, &header);) {
        struct span notes = data_span(elf_rawdata(section, NULL));
        struct span note = notes_find(notes, header.sh_addralign, SPAN(STAMP_NOTE_OWNER), type);
        if (note.size) {
            *offset = (off_t)header.sh_offset + (note.data - notes.data);
            return note;
        }
    }
    return NO_SPAN;
}

static bool is_marked_as_program(const struct binary *binary)
{
    GElf_Shdr header;
    GElf_Dyn entry;
    for (Elf_Scn *section = NULL; next_section(binary, SHT_DYNAMIC, &section, &header);)
        for (int i = 0; gelf_getdyn(elf_getdata(section, NULL), i, &entry); i++)
            if (entry.d_tag == DT_FLAGS_1)
                return entry.d_un.d_val & DF_1_PIE;
    return false;
}

const char *binary_kind(const struct binary *binary)
{
    GElf_Ehdr header;
    GElf_Phdr segment;
    int index = 0;
    bool has_loader = next_segment(binary, PT_INTERP, &index, &segment);
    if (!gelf_getehdr(binary->elf, &header) ||
        (header.e_type != ET_EXEC && header.e_type != ET_DYN))
        return "object";
    if (header.e_type == ET_DYN && !is_marked_as_program(binary))
        return "shared";
    if (has_loader)
        return "dynamic";
    return header.e_type == ET_EXEC ? "static" : "static-pie";
}

void binary_dynamic_strings(const struct binary *binary, int64_t tag, struct strings *strings)
{
    GElf_Shdr header;
    GElf_Dyn entry;
    for (Elf_Scn *section = NULL; next_section(binary, SHT_DYNAMIC, &section, &header);) {
        for (int i = 0; gelf_getdyn(elf_getdata(section, NULL), i, &entry); i++) {
            const char *text = entry.d_tag == tag
                                   ? elf_strptr(binary->elf, header.sh_link, entry.d_un.d_val)
                                   : NULL;
            if (text)
                strings_add(strings, span_of(text));
        }
    }
}

void binary_compilers(const struct binary *binary, struct strings *compilers)
{
    size_t names;
    GElf_Shdr header;
    if (elf_getshdrstrndx(binary->elf, &names) != 0)
        return;
    for (Elf_Scn *section = NULL; next_section(binary, SHT_PROGBITS, &section, &header);) {
        if (!span_equals(span_of(elf_strptr(binary->elf, names, header.sh_name)), SPAN(".comment")))
            continue;
        for (struct span rest = data_span(elf_rawdata(section, NULL)); rest.size;) {
            struct span comment = span_take_until(&rest, '\0');
            if (comment.size)
                strings_add(compilers, comment);
        }
    }
    strings_sort_unique(compilers);
}

uint64_t binary_hash_loaded(const struct binary *binary)
{
    uint64_t hash = 0;
    GElf_Phdr segment;
    for (int index = 0; next_segment(binary, PT_LOAD, &index, &segment);)
        hash = record_hash(segment_bytes(binary, &segment), hash);
    return hash;
}

/* Where the name stands, or the free slot for it. A version after "@" does not count. */
static const char **symbol_slot(const struct symbol_set *set, const char *name)
{
    struct span bare = {name, strcspn(name, "@")};
    for (size_t at = record_hash(bare, 0) % set->size;; at = (at + 1) % set->size) {
        const char *held = set->slots[at];
        if (!held || span_equals((struct span){held, strcspn(held, "@")}, bare))
            return &set->slots[at];
    }
}

struct symbol_set binary_symbols(const struct binary *binary)
{
    struct symbol_set set = {NULL, 0};
    GElf_Shdr header;
    Elf_Scn *section = NULL;
    Elf_Data *table =
        next_section(binary, SHT_SYMTAB, &section, &header) ? elf_getdata(section, NULL) : NULL;
    if (!table)
        return set;
    set.size = 2 * (table->d_size / sizeof(Elf32_Sym)) + 1;
    set.slots = must(calloc(set.size, sizeof *set.slots));
    GElf_Sym symbol;
    for (int i = 1; gelf_getsym(table, i, &symbol); i++) {
        const char *name = elf_strptr(binary->elf, header.sh_link, symbol.st_name);
        if (name && symbol.st_shndx != SHN_UNDEF && GELF_ST_TYPE(symbol.st_info) != STT_FILE)
            *symbol_slot(&set, name) = name;
    }
    return set;
}

bool symbol_set_contains(const struct symbol_set *set, const char *name)
{
    return set->size && *symbol_slot(set, name);
}

void symbol_set_release(struct symbol_set *set)
{
    free(set->slots);
}
