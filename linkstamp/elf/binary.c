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

bool binary_open(struct binary *binary, const char *path, Elf_Cmd command, struct error *error)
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
    if (elf_kind(binary->elf) == ELF_K_AR)
        return FAIL(error, "%s is an archive; name a program or a shared library", path);
    if (elf_kind(binary->elf) != ELF_K_ELF)
        return FAIL(error, "%s is not an ELF program or shared library", path);
    if (is_truncated(binary->elf, (uint64_t)file.st_size))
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

struct span binary_note(const struct binary *binary, struct span owner, uint32_t type,
                        off_t *offset)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; next_section(binary, SHT_NOTE, &section, &header);) {
        struct span notes = binary_section_bytes(section);
        struct span note = notes_find(notes, header.sh_addralign, owner, type);
        if (note.size) {
            *offset = (off_t)header.sh_offset + (note.data - notes.data);
            return note;
        }
    }
    /* A file may have lost its table of sections. */
    GElf_Phdr segment;
    for (int index = 0;
         !elf_nextscn(binary->elf, NULL) && next_segment(binary, PT_NOTE, &index, &segment);) {
        struct span notes =
            segment.p_filesz <= NOTES_SIZE_MAX ? segment_bytes(binary, &segment) : NO_SPAN;
        struct span note = notes_find(notes, segment.p_align, owner, type);
        if (note.size) {
            *offset = (off_t)segment.p_offset + (note.data - notes.data);
            return note;
        }
    }
    return NO_SPAN;
}

Elf_Scn *binary_section(const struct binary *binary, const char *name, GElf_Shdr *header)
{
    size_t names;
    if (elf_getshdrstrndx(binary->elf, &names) != 0)
        return NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(binary->elf, section));) {
        const char *found = gelf_getshdr(section, header) && header->sh_type != SHT_NOBITS
                                ? elf_strptr(binary->elf, names, header->sh_name)
                                : NULL;
        if (found && strcmp(found, name) == 0)
            return section;
    }
    return NULL;
}

struct span binary_section_bytes(Elf_Scn *section)
{
    return data_span(elf_rawdata(section, NULL));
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

uint64_t binary_hash_loaded(const struct binary *binary)
{
    uint64_t hash = 0;
    GElf_Phdr segment;
    for (int index = 0; next_segment(binary, PT_LOAD, &index, &segment);)
        hash = record_hash(segment_bytes(binary, &segment), hash);
    return hash;
}
