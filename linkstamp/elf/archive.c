#include "linkstamp/elf/archive.h"

#include <ar.h>
#include <string.h>

#include "audit/record/record.h"
#include "linkstamp/base/path.h"

#define THIN_MAGIC "!<thin>\n"

enum {
    HASHED_WHOLE_MAX = 2 << 20,
    SAMPLES = 1024,
    SAMPLE_SIZE = 128,
};

bool archive_has_magic(struct span bytes, bool *is_thin)
{
    *is_thin = span_starts_with(bytes, SPAN(THIN_MAGIC));
    return *is_thin || span_starts_with(bytes, SPAN(ARMAG));
}

static bool read_number(struct span text, uint64_t *number)
{
    return span_to_number(span_take_until(&text, ' '), number);
}

/* "name/", or "/123" for a place in the table of long names. */
static struct span member_name(struct span field, struct span long_names)
{
    uint64_t at;
    if (field.data[0] != '/' || !read_number(span_skip(field, 1), &at)) {
        struct span name = span_take_until(&field, '/');
        while (span_ends_with(name, SPAN(" ")))
            name.size--;
        return name;
    }
    struct span rest = span_skip(long_names, at);
    struct span name = span_take_until(&rest, '\n');
    return span_head(name, name.size - span_ends_with(name, SPAN("/")));
}

static bool read_members(struct archive *archive)
{
    struct span long_names = NO_SPAN;
    for (struct span rest = span_skip(archive->bytes, SARMAG); rest.size;) {
        const struct ar_hdr *header = (const struct ar_hdr *)rest.data;
        uint64_t size;
        if (rest.size < sizeof *header || memcmp(header->ar_fmag, ARFMAG, strlen(ARFMAG)) != 0 ||
            !read_number((struct span){header->ar_size, sizeof header->ar_size}, &size))
            return false;
        struct span field = {header->ar_name, sizeof header->ar_name};
        bool is_table = field.data[0] == '/' && !is_digit(field.data[1]);
        size = archive->is_thin && !is_table ? 0 : size;
        struct span bytes = span_head(span_skip(rest, sizeof *header), size);
        if (bytes.size < size)
            return false;
        if (!is_table) {
            *APPEND(archive->members, archive->member_count) = (struct archive_member){
                member_name(field, long_names), (size_t)(rest.data - archive->bytes.data), bytes};
        } else if (field.data[1] == '/') {
            long_names = bytes;
        } else {
            archive->index = bytes;
            archive->index_width = span_starts_with(field, SPAN("/SYM64/")) ? 8 : 4;
        }
        rest = span_skip(rest, sizeof *header + size + size % 2);
    }
    return true;
}

bool archive_open(struct archive *archive, const char *path, struct error *error)
{
    *archive = (struct archive){.path = path};
    if (!map_file(path, &archive->bytes))
        return FAIL(error, "cannot read %s: %m", path);
    if (!archive_has_magic(archive->bytes, &archive->is_thin))
        return FAIL(error, "%s is not an archive", path);
    if (!read_members(archive))
        return FAIL(error, "the archive %s is cut short or damaged", path);
    return true;
}

void archive_close(struct archive *archive)
{
    unmap_file(&archive->bytes);
    free(archive->members);
    *archive = (struct archive){0};
}

/* The index is a count, that many offsets, and that many names. Its numbers are big-endian. */
static uint64_t index_number(const struct archive *archive, size_t place)
{
    struct span bytes =
        span_head(span_skip(archive->index, place * archive->index_width), archive->index_width);
    uint64_t number = 0;
    for (size_t i = 0; i < bytes.size; i++)
        number = number << 8 | (unsigned char)bytes.data[i];
    return number;
}

static int compare_offset(const void *key, const void *member)
{
    uint64_t offset = *(const uint64_t *)key;
    size_t other = ((const struct archive_member *)member)->offset;
    return (offset > other) - (offset < other);
}

bool archive_next_symbol(const struct archive *archive, struct archive_cursor *cursor,
                         struct span *name)
{
    uint64_t count = index_number(archive, 0);
    if (count > archive->index.size || archive->member_count == 0)
        return false;
    if (cursor->next == 0)
        cursor->names = span_skip(archive->index, (count + 1) * archive->index_width);
    while (cursor->next < count && cursor->names.size) {
        uint64_t offset = index_number(archive, ++cursor->next);
        struct span versioned = span_take_until(&cursor->names, '\0');
        *name = span_take_until(&versioned, '@');
        /* An index is in the order of the members, as a rule. */
        size_t next = cursor->member + 1;
        if (next < archive->member_count && archive->members[next].offset == offset)
            cursor->member = next;
        if (archive->members[cursor->member].offset == offset)
            return true;
        const struct archive_member *member = bsearch(
            &offset, archive->members, archive->member_count, sizeof *member, compare_offset);
        if (member) {
            cursor->member = (size_t)(member - archive->members);
            return true;
        }
    }
    return false;
}

char *archive_member_path(const struct archive *archive, size_t member)
{
    struct span name = archive->members[member].name;
    struct span folder = span_of(archive->path);
    folder.size = span_starts_with(name, SPAN("/")) ? 0 : folder.size - span_basename(folder).size;
    return format("%.*s%.*s", SPAN_ARGUMENTS(folder), SPAN_ARGUMENTS(name));
}

static struct span member_bytes(const struct archive *archive, size_t member, struct span *mapped)
{
    *mapped = NO_SPAN;
    if (!archive->is_thin)
        return archive->members[member].bytes;
    AUTO_FREE char *path = archive_member_path(archive, member);
    map_file(path, mapped);
    return *mapped;
}

bool archive_open_member(const struct archive *archive, size_t member, struct member_object *opened)
{
    return object_open(&opened->object, member_bytes(archive, member, &opened->mapped));
}

void member_object_close(struct member_object *opened)
{
    object_close(&opened->object);
    unmap_file(&opened->mapped);
}

uint64_t archive_content_id(const struct archive *archive)
{
    size_t stride = archive->bytes.size > HASHED_WHOLE_MAX ? archive->bytes.size / SAMPLES : 0;
    uint64_t id = record_hash(archive->index, 0);
    size_t hashed = 0;
    for (size_t member = 0; member < archive->member_count; member++) {
        id = record_hash(span_basename(archive->members[member].name), id);
        if (hashed > HASHED_WHOLE_MAX) /* the rest of a large thin archive */
            continue;
        AUTO(unmap_file) struct span mapped = NO_SPAN;
        struct span bytes = member_bytes(archive, member, &mapped);
        hashed += mapped.size;
        id = record_hash(stride ? NO_SPAN : bytes, id + bytes.size);
        for (size_t at = sizeof(Elf64_Ehdr); stride && at < bytes.size; at += stride)
            id = record_hash(span_head(span_skip(bytes, at), SAMPLE_SIZE), id);
    }
    return id;
}
