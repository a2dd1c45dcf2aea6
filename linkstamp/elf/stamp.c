#include "linkstamp/elf/stamp.h"

#include <fcntl.h>
#include <string.h>
#include <zlib.h>

#include "audit/record/notes.h"
#include "audit/record/reader.h"
#include "linkstamp/base/path.h"

#define SECTION_NAME ".note.libcensus"

enum {
    STAMP_VERSION = 1,
    NOTE_ALIGNMENT = 4,
    /* A smaller state than zlib's usual one, whose page faults would cost more than the packing. */
    WINDOW_BITS = 13,
    MEMORY_LEVEL = 5,
    PACKED_WITH_CARE_MAX = 4096, /* above it, time counts for more than size */
};

struct provenance_header {
    uint32_t version;
    uint32_t unpacked_size;
};

static void pad(FILE *stream, off_t start, off_t alignment)
{
    while ((start + ftello(stream)) % alignment)
        fputc('\0', stream);
}

static bool write_note(FILE *stream, off_t start, struct span provenance)
{
    z_stream packer = {.next_in = (Bytef *)provenance.data, .avail_in = (uInt)provenance.size};
    int level = provenance.size > PACKED_WITH_CARE_MAX ? Z_BEST_SPEED : Z_DEFAULT_COMPRESSION;
    if (deflateInit2(&packer, level, Z_DEFLATED, WINDOW_BITS, MEMORY_LEVEL, Z_DEFAULT_STRATEGY) !=
        Z_OK)
        return false;
    packer.avail_out = (uInt)deflateBound(&packer, provenance.size);
    AUTO_FREE Bytef *packed = must(malloc(packer.avail_out));
    packer.next_out = packed;
    bool is_packed = deflate(&packer, Z_FINISH) == Z_STREAM_END;
    size_t packed_size = packer.total_out;
    deflateEnd(&packer);

    struct provenance_header header = {STAMP_VERSION, (uint32_t)provenance.size};
    Elf64_Nhdr note = {sizeof STAMP_NOTE_OWNER, (uint32_t)(sizeof header + packed_size),
                       STAMP_NOTE_PROVENANCE};
    fwrite(&note, sizeof note, 1, stream);
    fwrite(STAMP_NOTE_OWNER, sizeof STAMP_NOTE_OWNER, 1, stream);
    pad(stream, start, NOTE_ALIGNMENT);
    fwrite(&header, sizeof header, 1, stream);
    fwrite(packed, 1, packed_size, stream);
    pad(stream, start, NOTE_ALIGNMENT);
    return is_packed;
}

/*
 * Writes what will follow the file's `start` bytes: the note, the section names with the new one,
 * and a new table of sections. Points `header` at that table. Nothing in the file has to move.
 */
static bool write_tail(FILE *stream, off_t start, Elf *elf, Elf64_Ehdr *header,
                       struct span provenance)
{
    const Elf_Data *names = elf_rawdata(elf_getscn(elf, header->e_shstrndx), NULL);
    if (!names || !names->d_buf)
        return false;
    pad(stream, start, NOTE_ALIGNMENT);
    off_t note_at = start + ftello(stream);
    if (!write_note(stream, start, provenance))
        return false;
    off_t names_at = start + ftello(stream);
    fwrite(names->d_buf, 1, names->d_size, stream);
    fwrite(SECTION_NAME, sizeof SECTION_NAME, 1, stream);
    pad(stream, start, sizeof(Elf64_Off));

    header->e_shoff = (Elf64_Off)(start + ftello(stream));
    for (size_t i = 0; i < header->e_shnum; i++) {
        Elf64_Shdr section;
        if (!gelf_getshdr(elf_getscn(elf, i), &section))
            return false;
        if (i == header->e_shstrndx) {
            section.sh_offset = (Elf64_Off)names_at;
            section.sh_size += sizeof SECTION_NAME;
        }
        fwrite(&section, sizeof section, 1, stream);
    }
    Elf64_Shdr added = {
        .sh_name = (Elf64_Word)names->d_size,
        .sh_type = SHT_NOTE,
        .sh_offset = (Elf64_Off)note_at,
        .sh_size = (Elf64_Xword)(names_at - note_at),
        .sh_addralign = NOTE_ALIGNMENT,
    };
    fwrite(&added, sizeof added, 1, stream);
    header->e_shnum++;
    return true;
}

static void append_provenance(int fd, Elf *elf, struct span provenance)
{
    Elf64_Ehdr header;
    if (gelf_getclass(elf) != ELFCLASS64 || !gelf_getehdr(elf, &header) || header.e_shnum == 0 ||
        header.e_shnum + 1 >= SHN_LORESERVE)
        return;
    off_t size = lseek(fd, 0, SEEK_END);
    AUTO(buffer_release) struct buffer tail = {0};
    if (size < 0 || !write_tail(buffer_open(&tail), size, elf, &header, provenance))
        return;
    /* The ELF header goes last, once the rest is stored. NFS reports a full disk only on close. */
    bool is_stored = write_all(fd, buffer_span(&tail)) && close(dup(fd)) == 0 &&
                     pwrite(fd, &header, sizeof header, 0) == sizeof header;
    if (!is_stored && ftruncate(fd, size) != 0)
        return; /* what stays past the old end harms nothing */
}

bool stamp_write(const struct binary *output, struct span provenance, struct digest *id)
{
    off_t id_at = 0;
    struct span id_note = binary_note(output, SPAN(STAMP_NOTE_OWNER), STAMP_NOTE_ID, &id_at);
    if (id_note.size != sizeof id->bytes || stamp_id_is_filled(id_note))
        return false;
    struct span build_id = binary_identity(output).build_id;
    uint64_t loaded = build_id.size ? 0 : binary_hash_loaded(output);
    *id = DIGEST(SPAN("stamp"), provenance, build_id, BYTES_OF(loaded));

    AUTO_CLOSE int fd = open(output->path, O_WRONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    append_provenance(fd, output->elf, provenance); /* without it, the id still finds the link */
    return pwrite(fd, id->bytes, sizeof id->bytes, id_at) == sizeof id->bytes;
}

void stamp_write_hook_flags(const struct binary *output, uint32_t flags)
{
    off_t at = 0;
    if (binary_note(output, SPAN(STAMP_NOTE_OWNER), STAMP_NOTE_HOOK_FLAGS, &at).size !=
        sizeof flags)
        return;
    AUTO_CLOSE int fd = open(output->path, O_WRONLY | O_CLOEXEC);
    if (fd >= 0 && pwrite(fd, &flags, sizeof flags, at) != sizeof flags)
        return; /* the program runs as well without them */
}

static bool fields_are_whole(struct span fields)
{
    for (struct field field; field_next(&fields, &field);)
        continue;
    return fields.size == 0;
}

bool provenance_is_sound(struct span provenance)
{
    struct file_identity file;
    for (struct field field; field_next(&provenance, &field);) {
        bool is_file = field.tag == FIELD_ARCHIVE || field.tag == FIELD_NEEDED;
        bool is_group = field.tag == FIELD_UNITS || field.tag == FIELD_FUNCTION;
        if ((is_file && !field_file(field.value, &file)) ||
            (is_group && !fields_are_whole(field.value)))
            return false;
    }
    return provenance.size == 0;
}

bool stamp_unpack(struct span note, const char *path, char **provenance, size_t *size,
                  struct error *error)
{
    struct provenance_header header;
    if (note.size < sizeof header)
        return FAIL(error, "the stamp of %s is cut short; link it again", path);
    memcpy(&header, note.data, sizeof header);
    if (header.version != STAMP_VERSION)
        return FAIL(error, "the stamp of %s has version %u; read it with a newer linkstamp", path,
                    header.version);
    if (header.unpacked_size > PROVENANCE_SIZE_MAX)
        return FAIL(error, "the stamp of %s would unpack to %u bytes, past the limit of %d", path,
                    header.unpacked_size, PROVENANCE_SIZE_MAX);

    note = span_skip(note, sizeof header);
    uLongf unpacked_size = header.unpacked_size;
    AUTO_FREE char *unpacked = must(malloc(unpacked_size + 1));
    if (uncompress((Bytef *)unpacked, &unpacked_size, (const Bytef *)note.data, note.size) !=
            Z_OK ||
        unpacked_size != header.unpacked_size ||
        !provenance_is_sound((struct span){unpacked, unpacked_size}))
        return FAIL(error, "the stamp of %s is damaged; link it again", path);
    *provenance = TAKE(unpacked);
    *size = unpacked_size;
    return true;
}

bool stamp_read(const struct binary *binary, char **provenance, size_t *size, struct error *error)
{
    off_t offset;
    GElf_Shdr header;
    struct span note = binary_note(binary, SPAN(STAMP_NOTE_OWNER), STAMP_NOTE_PROVENANCE, &offset);
    *provenance = NULL;
    *size = 0;
    if (note.size == 0 && !binary_section(binary, SECTION_NAME, &header))
        return true;
    return stamp_unpack(note, binary->path, provenance, size, error);
}
