#include "schema/libcensus/collect/watch/tail.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "schema/libcensus/spool/folder.h"

enum {
    FILES_MAX = 2048,
    FILES_PER_USER_MAX = 64,
    BYTES_AT_ONCE = 4 << 20, /* of one file, so that no user holds up the others */
};

struct tailed_file {
    int fd;
    ino_t inode;
    uid_t uid;
    uint64_t offset;
};

static bool is_wanted(const struct tail *tail, const struct stat *file)
{
    size_t of_user = 0;
    for (size_t i = 0; i < tail->count; i++) {
        if (tail->files[i].inode == file->st_ino)
            return false;
        of_user += tail->files[i].uid == file->st_uid;
    }
    return S_ISREG(file->st_mode) && of_user < FILES_PER_USER_MAX;
}

void tail_open_new(struct tail *tail, int folder)
{
    struct error ignored;
    AUTO(strings_release) struct strings names = {0};
    folder_list(folder, &names, &ignored);
    for (size_t i = 0; i < names.count && tail->count < FILES_MAX; i++) {
        struct stat status;
        if (folder_kind(names.items[i]) == ENTRY_BATCH ||
            fstatat(folder, names.items[i], &status, AT_SYMLINK_NOFOLLOW) != 0 ||
            !is_wanted(tail, &status))
            continue;
        AUTO(segment_close) struct segment file;
        if (segment_open(folder, names.items[i], NULL, &file, &ignored) && file.fd >= 0 &&
            fstat(file.fd, &status) == 0 && is_wanted(tail, &status)) {
            *APPEND(tail->files, tail->count) =
                (struct tailed_file){file.fd, status.st_ino, file.uid, 0};
            file.fd = -1;
        }
    }
}

/* Returns whether it stopped short. */
static bool read_file_on(struct tailed_file *file, const struct stat *status,
                         void (*take)(void *, uid_t, const struct event *), void *context)
{
    AUTO(scan_release)
    struct scan scan = {.fd = file->fd,
                        .offset = file->offset,
                        .end = (uint64_t)status->st_size,
                        .is_final = !status->st_nlink};
    uint64_t limit = file->offset + BYTES_AT_ONCE;
    struct error ignored;
    struct event event;
    for (struct piece piece;
         scan.offset < limit && scan_next(&scan, &piece, &ignored) && piece.kind != PIECE_END;)
        if (!event_decode(&piece, &event))
            take(context, file->uid, &event);
    file->offset = scan.offset;
    return scan.offset >= limit;
}

bool tail_read(struct tail *tail, void (*take)(void *, uid_t, const struct event *), void *context)
{
    bool is_behind = false;
    size_t kept = 0;
    for (size_t i = 0; i < tail->count; i++) {
        struct stat status = {0};
        fstat(tail->files[i].fd, &status);
        bool has_more = (uint64_t)status.st_size > tail->files[i].offset &&
                        read_file_on(&tail->files[i], &status, take, context);
        is_behind |= has_more;
        if (status.st_nlink || has_more)
            tail->files[kept++] = tail->files[i];
        else
            close(tail->files[i].fd);
    }
    tail->count = kept;
    return is_behind;
}

void tail_release(struct tail *tail)
{
    for (size_t i = 0; i < tail->count; i++)
        close(tail->files[i].fd);
    free(tail->files);
    *tail = (struct tail){0};
}
