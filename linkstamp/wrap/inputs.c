#include "linkstamp/wrap/inputs.h"

#include <ar.h>
#include <sys/stat.h>

#include "audit/base/pattern.h"
#include "audit/base/sys.h"

static bool is_file(struct span path, struct stat *file)
{
    AUTO_FREE char *name = span_to_string(path);
    return path.size && stat(name, file) == 0 && !S_ISDIR(file->st_mode);
}

bool inputs_add_file(struct inputs *inputs, struct span path)
{
    struct stat file;
    if (name_table_find(&inputs->file_names, path))
        return true;
    if (!is_file(path, &file))
        return false;
    name_table_add(&inputs->file_names, path);
    if (S_ISREG(file.st_mode))
        strings_add(&inputs->files, path);
    return true;
}

struct input_archive *inputs_add_archive(struct inputs *inputs, struct span path)
{
    const uint64_t *known = name_table_find(&inputs->archive_numbers, path);
    struct stat file;
    if (known)
        return &inputs->archives[*known - 1];
    if (!is_file(path, &file))
        return NULL;
    size_t at = 0;
    while (at < inputs->archive_count && (inputs->archives[at].inode != file.st_ino ||
                                          inputs->archives[at].device != file.st_dev))
        at++;
    if (at == inputs->archive_count)
        *APPEND(inputs->archives, inputs->archive_count) = (struct input_archive){
            .path = span_to_string(path), .device = file.st_dev, .inode = file.st_ino};
    *name_table_add(&inputs->archive_numbers, path) = at + 1;
    return &inputs->archives[at];
}

/* bfd names a thin archive's members like any other file, and so not the archive with them. */
static bool may_have_given_members(const struct inputs *inputs, const char *path)
{
    char magic[SARMAG] = "";
    bool is_thin;
    return !pattern_list_matches(SPAN("*.o *.so *.so.*"), span_basename(span_of(path))) &&
           sys_read_file(path, magic, SARMAG) == SARMAG &&
           archive_has_magic((struct span){magic, SARMAG}, &is_thin) &&
           (is_thin || inputs->unnamed);
}

void inputs_open_archives(struct inputs *inputs)
{
    for (size_t i = 0; i < inputs->files.count; i++)
        if (may_have_given_members(inputs, inputs->files.items[i]))
            inputs_add_archive(inputs, span_of(inputs->files.items[i]));
    for (size_t i = 0; i < inputs->archive_count; i++) {
        struct input_archive *archive = &inputs->archives[i];
        struct error ignored;
        if (!early_archives_take(&inputs->early, archive->path, &archive->file,
                                 &archive->content_id) &&
            !archive_open(&archive->file, archive->path, &ignored))
            archive_close(&archive->file);
        archive->is_taken = must(calloc(archive->file.member_count + 1, sizeof(bool)));
    }
}

void inputs_release(struct inputs *inputs)
{
    for (size_t i = 0; i < inputs->archive_count; i++) {
        free(inputs->archives[i].path);
        strings_release(&inputs->archives[i].traced);
        archive_close(&inputs->archives[i].file);
        free(inputs->archives[i].is_taken);
        free(inputs->archives[i].code);
    }
    free(inputs->archives);
    early_archives_release(&inputs->early);
    strings_release(&inputs->files);
    name_table_release(&inputs->file_names);
    name_table_release(&inputs->archive_numbers);
}
