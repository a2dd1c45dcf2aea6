#include "linkstamp/wrap/early.h"

enum {
    ARCHIVES_MAX = 64,
    /* Every page of a mapping that was read counts towards the link's memory. */
    BYTES_MAX = 64 << 20,
};

static bool is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino &&
           a->st_ctim.tv_sec == b->st_ctim.tv_sec && a->st_ctim.tv_nsec == b->st_ctim.tv_nsec;
}

static struct early_archive *find(const struct early_archives *early, const struct stat *status)
{
    for (size_t i = 0; i < early->count; i++)
        if (is_same_file(&early->items[i].status, status))
            return &early->items[i];
    return NULL;
}

/* False if there is no such file. */
static bool read_archive(struct early_archives *early, const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return false;
    off_t bytes = status.st_size;
    for (size_t i = 0; i < early->count; i++)
        bytes += early->items[i].status.st_size;
    if (!S_ISREG(status.st_mode) || bytes > BYTES_MAX || early->count == ARCHIVES_MAX ||
        find(early, &status))
        return true;
    struct early_archive *archive = APPEND(early->items, early->count);
    *archive = (struct early_archive){span_to_string(span_of(path)), status, {0}, 0};
    struct error ignored;
    /* A thin archive's members lie beside the name that the linker used, which is not known yet. */
    if (archive_open(&archive->file, archive->path, &ignored) && !archive->file.is_thin)
        archive->content_id = archive_content_id(&archive->file);
    else
        archive_close(&archive->file);
    return true;
}

static void read_library(struct early_archives *early, const struct strings *folders,
                         const char *name)
{
    for (size_t i = 0; i < folders->count; i++) {
        AUTO_FREE char *path = format("%s/%s", folders->items[i], name);
        if (read_archive(early, path))
            return;
    }
}

void early_archives_read(struct early_archives *early, const struct link_request *request,
                         const struct effort *effort)
{
    for (size_t i = 0; i < request->static_libraries.count && effort_is_free(effort); i++)
        read_library(early, &request->folders, request->static_libraries.items[i]);
    for (size_t i = 0; i < request->input_count; i++)
        if (span_ends_with(span_of(request->inputs[i]), SPAN(".a")) && effort_is_free(effort))
            read_archive(early, request->inputs[i]);
}

bool early_archives_take(struct early_archives *early, const char *path, struct archive *archive,
                         uint64_t *content_id)
{
    struct stat status;
    struct early_archive *found =
        early->count && stat(path, &status) == 0 ? find(early, &status) : NULL;
    if (!found || !found->file.member_count)
        return false;
    *archive = found->file;
    archive->path = path;
    *content_id = found->content_id;
    found->file = (struct archive){0};
    return true;
}

void early_archives_release(struct early_archives *early)
{
    for (size_t i = 0; i < early->count; i++) {
        archive_close(&early->items[i].file);
        free(early->items[i].path);
    }
    free(early->items);
}
