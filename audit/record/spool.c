#include "audit/record/spool.h"

#include "audit/base/sys.h"
#include "audit/record/record.h"

enum {
    NAME_SIZE_MAX = 32,
    TRIES_PER_NAME = 3,
};

enum outcome {
    WRITTEN,
    TRY_AGAIN, /* lost a race with the collector or another writer */
    TRY_NEXT_NAME,
    GIVE_UP,
};

struct append {
    struct span folder;
    struct span record;
    uid_t uid;
    uint64_t size_limit;
    int lock;
    char path[SPOOL_PATH_MAX + NAME_SIZE_MAX];
};

/* Writes "folder/" and returns the address for the file's name. */
static char *start_path(char *path, struct span folder)
{
    return span_copy(span_copy(path, folder), SPAN("/"));
}

static bool is_usable(struct span folder)
{
    return folder.size > 0 && folder.size < SPOOL_PATH_MAX;
}

RARE bool spool_is_switched_off(struct span folder)
{
    if (!is_usable(folder))
        return false;
    char path[SPOOL_PATH_MAX + NAME_SIZE_MAX];
    struct stat64 marker = {0};
    struct stat64 spool = {0};
    char *name = start_path(path, folder);
    *span_copy(name, SPAN(SPOOL_SWITCH_NAME)) = '\0';
    if (sys_stat(path, &marker, AT_SYMLINK_NOFOLLOW) < 0)
        return false;
    *name = '\0';
    return marker.st_uid == 0 || (sys_stat(path, &spool, 0) == 0 && spool.st_uid == marker.st_uid);
}

/*
 * A write past RLIMIT_FSIZE raises SIGXFSZ. Under a limit that a spool file could reach, the
 * writer locks the others out, so that the size it checks is the size at which it writes.
 */
static bool choose_limit(struct append *append)
{
    struct rlimit64 limit = {0, 0};
    if (SYS_CALL(SYS_prlimit64, 0, RLIMIT_FSIZE, NULL, &limit) < 0)
        return false;
    bool within_reach = limit.rlim_cur < UINT64_C(8) * SPOOL_FILE_SIZE_MAX;
    append->lock = within_reach ? LOCK_EX : LOCK_SH;
    append->size_limit =
        limit.rlim_cur < SPOOL_FILE_SIZE_MAX ? limit.rlim_cur : SPOOL_FILE_SIZE_MAX;
    return append->record.size <= append->size_limit;
}

static enum outcome write_checked(int fd, const struct append *append)
{
    struct stat64 file = {0};
    if (SYS_CALL(SYS_flock, fd, append->lock | LOCK_NB) < 0)
        return TRY_AGAIN;
    if (SYS_CALL(SYS_NUMBER_FSTAT, fd, &file) < 0)
        return GIVE_UP;
    if (file.st_nlink == 0)
        return TRY_AGAIN;
    if (!S_ISREG(file.st_mode) || file.st_uid != append->uid || file.st_nlink != 1 ||
        (uint64_t)file.st_size + append->record.size > append->size_limit)
        return TRY_NEXT_NAME;
    /* Switching off takes every file away, so only a new one calls for a look at the switch. */
    if (file.st_size == 0 && spool_is_switched_off(append->folder))
        return GIVE_UP;
    long written = SYS_CALL(SYS_write, fd, append->record.data, append->record.size);
    return written == (long)append->record.size ? WRITTEN : GIVE_UP;
}

static enum outcome append_to_path(const struct append *append)
{
    const int flags = O_WRONLY | O_APPEND | O_NOFOLLOW;
    int fd = sys_open(append->path, flags, 0);
    if (fd == -ENOENT) {
        fd = sys_open(append->path, flags | O_CREAT | O_EXCL, SPOOL_FILE_MODE);
        if (fd < 0)
            return fd == -EEXIST ? TRY_AGAIN : GIVE_UP;
        SYS_CALL(SYS_fchmod, fd, SPOOL_FILE_MODE); /* whatever the umask */
    }
    if (fd < 0)
        return fd == -EMFILE || fd == -ENFILE || fd == -EROFS ? GIVE_UP : TRY_NEXT_NAME;
    enum outcome outcome = write_checked(fd, append);
    sys_close(fd);
    return outcome;
}

bool spool_append(struct span folder, uid_t uid, struct span record)
{
    struct append append;
    append.folder = folder;
    append.record = record;
    if (record.size == 0 || !is_usable(folder) || !choose_limit(&append))
        return false;
    append.uid = uid;
    char *suffix = write_decimal(start_path(append.path, folder), append.uid);

    for (unsigned name = 0; name < SPOOL_FILES_PER_USER; name++) {
        char *end = write_decimal(span_copy(suffix, SPAN("-")), name);
        *span_copy(end, SPAN(SPOOL_FILE_SUFFIX)) = '\0';
        enum outcome outcome = TRY_AGAIN;
        for (unsigned tries = 0; tries < TRIES_PER_NAME && outcome == TRY_AGAIN; tries++)
            outcome = append_to_path(&append);
        if (outcome == WRITTEN || outcome == GIVE_UP)
            return outcome == WRITTEN;
    }
    return false;
}
