#include "linkstamp/elf/debug_sections.h"

#include "linkstamp/base/path.h"

const char *debug_section_name(size_t number)
{
    static const char *const names[DEBUG_SECTION_COUNT] = {
        ".debug_info",        ".debug_abbrev",   ".debug_str",
        ".debug_str_offsets", ".debug_line_str", ".debug_addr",
    };
    return names[number];
}

struct found {
    Elf_Scn *section;
    GElf_Shdr header;
    bool is_gnu_packed; /* the older way, as .zdebug_info */
};

static struct found find(const struct binary *binary, size_t number)
{
    struct found found = {0};
    const char *name = debug_section_name(number);
    found.section = binary_section(binary, name, &found.header);
    if (!found.section) {
        AUTO_FREE char *packed_name = format(".z%s", name + 1);
        found.section = binary_section(binary, packed_name, &found.header);
        found.is_gnu_packed = found.section != NULL;
    }
    return found;
}

static uint64_t unpacked_size(const struct found *found, struct span bytes)
{
    GElf_Chdr packing;
    if (!found->is_gnu_packed)
        return gelf_getchdr(found->section, &packing) ? packing.ch_size : 0;
    uint64_t size = 0;
    struct span big_endian = span_head(span_skip(bytes, SPAN("ZLIB").size), sizeof size);
    for (size_t i = 0; i < big_endian.size; i++)
        size = size << 8 | (unsigned char)big_endian.data[i];
    return size;
}

/* Unpacking changes a handle's view of the file, so it gets one of its own. */
static bool unpack(struct debug_sections *sections, const struct binary *binary,
                   const struct found *found, struct span *bytes)
{
    struct error ignored;
    if (!sections->unpacker.path &&
        !binary_open(&sections->unpacker, binary->path, ELF_C_READ, &ignored))
        return false;
    Elf_Scn *section = elf_getscn(sections->unpacker.elf, elf_ndxscn(found->section));
    int status =
        found->is_gnu_packed ? elf_compress_gnu(section, 0, 0) : elf_compress(section, 0, 0);
    const Elf_Data *data = status == 1 ? elf_getdata(section, NULL) : NULL;
    if (data && data->d_buf)
        *bytes = (struct span){data->d_buf, data->d_size};
    return data != NULL;
}

/* NULL, or why the sections cannot be had. */
static const char *load(struct debug_sections *sections, const struct binary *binary)
{
    if (!map_file(binary->path, &sections->file))
        return "the file cannot be mapped";
    struct found found[DEBUG_SECTION_COUNT];
    bool is_packed[DEBUG_SECTION_COUNT];
    uint64_t room = DEBUG_UNPACKED_MAX;
    for (size_t i = 0; i < DEBUG_SECTION_COUNT; i++) {
        found[i] = find(binary, i);
        const GElf_Shdr *header = &found[i].header;
        if (found[i].section)
            sections->bytes[i] =
                span_head(span_skip(sections->file, header->sh_offset), header->sh_size);
        is_packed[i] =
            found[i].section && (found[i].is_gnu_packed || (header->sh_flags & SHF_COMPRESSED));
        uint64_t size = is_packed[i] ? unpacked_size(&found[i], sections->bytes[i]) : 0;
        _Static_assert(DEBUG_UNPACKED_MAX == 64 << 20, "the note names the limit");
        if (size > room)
            return "it would unpack to more than 64 MiB";
        room -= size;
    }
    for (size_t i = 0; i < DEBUG_SECTION_COUNT; i++)
        if (is_packed[i] && !unpack(sections, binary, &found[i], &sections->bytes[i]))
            return "this libelf cannot unpack it";
    return NULL;
}

void debug_sections_open(struct debug_sections *sections, const struct binary *binary,
                         struct effort *effort)
{
    *sections = (struct debug_sections){.unpacker = BINARY_CLOSED};
    GElf_Ehdr file;
    GElf_Shdr header;
    if (!gelf_getehdr(binary->elf, &file))
        return;
    sections->is_big_endian = file.e_ident[EI_DATA] == ELFDATA2MSB;
    sections->word_size = file.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4;
    const char *cause = NULL;
    if (!find(binary, DEBUG_INFO).section)
        cause =
            binary_section(binary, ".gnu_debuglink", &header) ? "it is in a separate file" : NULL;
    else if (file.e_type == ET_REL)
        cause = "it is not linked yet";
    else if (!effort_is_spent(effort, DEBUG_PART))
        cause = load(sections, binary);
    if (cause) {
        effort_note_unread(effort, DEBUG_PART, cause);
        sections->bytes[DEBUG_INFO] = NO_SPAN;
    }
}

void debug_sections_close(struct debug_sections *sections)
{
    unmap_file(&sections->file);
    binary_close(&sections->unpacker);
}
