#include "schema/libcensus/inspect/profile/mapped_file.h"

#include <fcntl.h>
#include <search.h>
#include <string.h>

#include "audit/record/writer.h"
#include "schema/libcensus/inspect/profile/fat_binary.h"
#include "schema/libcensus/inspect/profile/vector_width.h"

enum {
    UNHELD_MAX = 1024,
    UNHELD_WITH_CODE_MAX = 128,
    IDS_SIZE_MAX = 2 * FIELD_HEADER_SIZE + BUILD_ID_SIZE_MAX + STAMP_ID_SIZE,
};

static struct {
    void *tree;
    void **all;
    size_t count;
} files;

static int compare_files(const void *a, const void *b)
{
    const struct mapped_file *one = a;
    const struct mapped_file *other = b;
    int order = memcmp(one->build_id, other->build_id, sizeof one->build_id);
    return order ? order : strcmp(one->path, other->path);
}

struct mapped_file *mapped_file_hold(struct span path, struct span build_id)
{
    struct mapped_file wanted = {
        .path = span_to_string(path), .build_id_size = (uint8_t)build_id.size, .fd = -1};
    span_copy(wanted.build_id, build_id);
    struct mapped_file **found = tfind(&wanted, &files.tree, compare_files);
    struct mapped_file *file = found ? *found : must(malloc(sizeof *file));
    if (found) {
        free(wanted.path);
    } else {
        *file = wanted;
        must(tsearch(file, &files.tree, compare_files));
        *APPEND(files.all, files.count) = file;
    }
    file->holders++;
    return file;
}

void mapped_file_let_go(struct mapped_file *file)
{
    if (file)
        file->holders--;
}

/* Its owner may truncate it at any time, so it is not mapped. */
static bool open_same(const struct mapped_file *file, struct binary *binary)
{
    struct error ignored;
    if (!binary_open(binary, file->path, ELF_C_READ, &ignored))
        return false;
    struct span mapped = {file->build_id, file->build_id_size};
    return !mapped.size || span_equals(mapped, binary_identity(binary).build_id);
}

void mapped_file_read_code(struct mapped_file *file, bool with_families)
{
    if (file->has_code)
        return;
    file->has_code = true;
    AUTO(binary_close) struct binary binary;
    file->is_readable = open_same(file, &binary) && fstat(binary.fd, &file->status) == 0;
    struct file_identity identity = {.build_id = {file->build_id, file->build_id_size}};
    if (file->is_readable)
        identity = binary_identity(&binary);
    struct writer ids = {.data = must(malloc(IDS_SIZE_MAX)), .capacity = IDS_SIZE_MAX};
    field_put(&ids, FIELD_BUILD_ID, identity.build_id);
    field_put(&ids, FIELD_STAMP_ID, identity.stamp_id);
    file->ids = ids.data;
    file->ids_size = ids.overflowed ? 0 : ids.size;
    if (!file->is_readable)
        return;
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(binary.elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD)
            *APPEND(file->segments, file->segment_count) = segment;
    file_parts_read(&file->parts, &binary, with_families);
}

uint64_t mapped_file_address(const struct mapped_file *file, uint64_t offset)
{
    for (size_t i = 0; i < file->segment_count; i++)
        if (offset - file->segments[i].p_offset < file->segments[i].p_filesz)
            return offset - file->segments[i].p_offset + file->segments[i].p_vaddr;
    return offset;
}

enum vector_width mapped_file_width(struct mapped_file *file, uint64_t offset)
{
    struct stat now;
    if (file->fd < 0 && file->is_readable && stat(file->path, &now) == 0 &&
        now.st_ino == file->status.st_ino && now.st_mtime == file->status.st_mtime)
        file->fd = open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    return file->fd < 0 ? WIDTH_UNKNOWN : vector_width_at(file->fd, offset);
}

const struct strings *mapped_file_architectures(struct mapped_file *file)
{
    if (!file->has_architectures) {
        AUTO(binary_close) struct binary binary;
        if (open_same(file, &binary))
            fat_binary_architectures(&binary, &file->architectures);
    }
    file->has_architectures = true;
    return &file->architectures;
}

static void forget(struct mapped_file *file)
{
    tdelete(file, &files.tree, compare_files);
    release_descriptor(&file->fd);
    file_parts_release(&file->parts);
    strings_release(&file->architectures);
    free(file->segments);
    free(file->ids);
    free(file->path);
    free(file);
}

/* The latest to come stay. One without a build-id may be another by its next use, so it never does.
 */
void mapped_files_forget_some(void)
{
    size_t unheld = 0;
    size_t with_code = 0;
    size_t first_kept = files.count;
    for (size_t i = files.count; i-- > 0;) {
        struct mapped_file *file = files.all[i];
        if (!file->holders && (!file->build_id_size || ++unheld > UNHELD_MAX ||
                               (file->has_code && ++with_code > UNHELD_WITH_CODE_MAX)))
            forget(file);
        else
            files.all[--first_kept] = file;
    }
    files.count -= first_kept;
    if (first_kept)
        memmove(files.all, files.all + first_kept, files.count * sizeof *files.all);
}

void mapped_files_close(void)
{
    for (size_t i = 0; i < files.count; i++) {
        struct mapped_file *file = files.all[i];
        release_descriptor(&file->fd);
        file->fd = -1;
    }
}
