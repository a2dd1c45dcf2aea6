#include "schema/libcensus/rows/postponed.h"

#include "audit/base/sys.h"
#include "audit/record/reader.h"
#include "linkstamp/base/path.h"
#include "schema/libcensus/spool/event.h"
#include "schema/libcensus/spool/folder.h"

#define LIST_NAME "postponed"

enum {
    LIST_SIZE_MAX = 8 << 20 /* some 60,000 files; further ones stay as they were loaded */
};

/* A file without ids may be replaced in place, so its uses share an id only within the hour. */
static struct digest id_of(const char *cluster, const struct file_use *use)
{
    const struct file_identity *file = &use->file;
    bool has_ids = file->build_id.size || file->stamp_id.size;
    uint64_t hour = has_ids ? 0 : use->time / NANOSECONDS_PER_SECOND / SECONDS_PER_HOUR;
    uint64_t known_by = use->known_by;
    return DIGEST(SPAN("postponed file"), span_of(cluster), file->path, file->build_id,
                  file->stamp_id, BYTES_OF(known_by), BYTES_OF(hour));
}

struct digest postponed_add(struct postponed *postponed, const char *cluster,
                            const struct file_use *use)
{
    struct digest id = id_of(cluster, use);
    if (postponed->files.bytes + use->file.path.size > LIST_SIZE_MAX)
        return id;
    bool is_new;
    struct postponed_file *file = map_get(&postponed->files, BYTES_OF(id), sizeof *file, &is_new);
    if (is_new) {
        file->id = id;
        file->use = file_use_pack(use, &file->size);
        postponed->files.bytes += file->size;
        postponed->waiting++;
        postponed->has_changed = true;
    }
    return id;
}

void postponed_remove(struct postponed *postponed, struct postponed_file *file)
{
    free(TAKE(file->use));
    postponed->waiting--;
    postponed->has_changed = true;
}

void postponed_read(struct postponed *postponed, int spool, uid_t keeper, const char *cluster)
{
    AUTO(segment_close) struct segment list;
    struct error ignored;
    if (!segment_open(spool, LIST_NAME, NULL, &list, &ignored) || list.fd < 0 ||
        (list.uid != 0 && list.uid != keeper))
        return;
    size_t size = 0;
    AUTO_FREE char *bytes = read_all(list.fd, 2UL * LIST_SIZE_MAX, &size);
    struct span rest = {bytes, bytes ? size : 0};
    struct file_use use;
    for (struct span fields; field_next_tagged(&rest, FIELD_OBJECT, &fields);)
        if (file_use_unpack(fields, &use))
            postponed_add(postponed, cluster, &use);
    postponed->has_changed = false;
}

void postponed_write(struct postponed *postponed, const char *spool)
{
    if (!postponed->has_changed)
        return;
    postponed->has_changed = false;
    AUTO_FREE char *path = format("%s/" LIST_NAME, spool);
    if (!postponed->waiting) {
        unlink(path);
        return;
    }
    AUTO_FREE char *room = must(malloc(postponed->files.bytes));
    struct writer list = {.data = room, .capacity = postponed->files.bytes};
    for (size_t i = 0; i < postponed->files.count; i++) {
        const struct postponed_file *file = postponed->files.values[i];
        if (file->use)
            field_put(&list, FIELD_OBJECT, (struct span){file->use, file->size});
    }
    /* A user's folder of that name cannot be replaced, but it can be renamed. */
    struct stat taken;
    AUTO_FREE char *aside = format("%s/not-" LIST_NAME "-%d", spool, getpid());
    if (lstat(path, &taken) == 0 && S_ISDIR(taken.st_mode))
        rename(path, aside);
    /*
     * Without the list the records still load, and report coverage counts their files as
     * unnamed.
     */
    folder_put_file(spool, LIST_NAME, writer_span(&list));
}

void postponed_release(struct postponed *postponed)
{
    for (size_t i = 0; i < postponed->files.count; i++) {
        struct postponed_file *file = postponed->files.values[i];
        free(file->use);
    }
    map_release(&postponed->files);
}
