#include "schema/libcensus/spool/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/random.h>
#include <sys/stat.h>

#include "audit/base/pattern.h"
#include "audit/record/spool.h"
#include "linkstamp/base/path.h"
#include "linkstamp/base/text.h"

#define SEGMENT_PREFIX "segment-"

enum {
    LOCK_PAUSE_MICROSECONDS = 1000,
    SWITCH_MODE = 0644,
};

bool folder_create(const char *path, bool *was_created, struct error *error)
{
    *was_created = mkdir(path, S_IRWXU) == 0;
    if (*was_created ? chmod(path, SPOOL_FOLDER_MODE) == 0 : errno == EEXIST)
        return true;
    return FAIL(error,
                "cannot create the spool %s: %m; create it for the collector's account with mode "
                "%o, or name another folder in " SPOOL_VARIABLE,
                path, SPOOL_FOLDER_MODE);
}

int folder_open(const char *path, struct error *error)
{
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        error_set(error, false, "cannot open the spool %s: %m; %s", path,
                  errno == EACCES
                      ? "run this as the spool's owner"
                      : "run 'libcensus spool create', or name another folder in " SPOOL_VARIABLE);
    return folder;
}

bool folder_switch(const char *path, bool is_on, struct error *error)
{
    AUTO_CLOSE int folder = folder_open(path, error);
    if (folder < 0)
        return false;
    /* A user's file of the switch's name has no effect, but is in the way. It can always be
     * renamed. */
    if (is_on || !spool_is_switched_off(span_of(path))) {
        AUTO_FREE char *aside = format("not-" SPOOL_SWITCH_NAME "-%d", getpid());
        if (unlinkat(folder, SPOOL_SWITCH_NAME, 0) != 0 && errno == EISDIR)
            renameat(folder, SPOOL_SWITCH_NAME, folder, aside);
    }
    int marker = is_on ? -1
                       : openat(folder, SPOOL_SWITCH_NAME, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                                SWITCH_MODE);
    int cause = errno;
    release_descriptor(&marker);
    /* Writers look at the switch only when they start a new file. */
    if (spool_is_switched_off(span_of(path)) != is_on)
        return is_on || folder_claim(folder, NULL, error);
    return FAIL(error, "cannot change %s/" SPOOL_SWITCH_NAME ": %s; run this as the spool's owner",
                path, strerror(cause));
}

enum entry_kind folder_kind(const char *name)
{
    if (pattern_matches(SPAN(SEGMENT_PREFIX "*" SPOOL_FILE_SUFFIX), span_of(name)))
        return ENTRY_SEGMENT;
    if (is_digit(name[0]) && strcmp(name + strspn(name, "0123456789-"), SPOOL_FILE_SUFFIX) == 0)
        return ENTRY_WRITERS_FILE;
    return pattern_matches(SPAN(BATCH_PREFIX "*" BATCH_SUFFIX), span_of(name)) ? ENTRY_BATCH
                                                                               : ENTRY_OTHER;
}

static int is_spool_entry(const struct dirent *entry)
{
    return folder_kind(entry->d_name) != ENTRY_OTHER;
}

static int compare_entries(const struct dirent **a, const struct dirent **b)
{
    int order = (int)folder_kind((*a)->d_name) - (int)folder_kind((*b)->d_name);
    return order ? order : strcmp((*a)->d_name, (*b)->d_name);
}

bool folder_list(int folder, struct strings *names, struct error *error)
{
    AUTO_FREE struct dirent **entries = NULL;
    int count = scandirat(folder, ".", &entries, is_spool_entry, compare_entries);
    for (int i = 0; i < count; i++) {
        strings_add(names, span_of(entries[i]->d_name));
        free(entries[i]);
    }
    if (count < 0)
        return FAIL(error, "cannot list the spool: %m");
    return true;
}

bool folder_claim(int folder, const struct strings *spared, struct error *error)
{
    AUTO(strings_release) struct strings names = {0};
    if (!folder_list(folder, &names, error))
        return false;
    bool has_segment = false;
    for (size_t i = 0; i < names.count; i++) {
        enum entry_kind kind = folder_kind(names.items[i]);
        has_segment |= kind != ENTRY_BATCH;
        if (kind != ENTRY_WRITERS_FILE ||
            (spared && strings_contain_sorted(spared, names.items[i])))
            continue;
        struct digest random;
        if (getrandom(&random, sizeof random, 0) != sizeof random)
            return FAIL(error, "cannot get random bytes: %m");
        AUTO_FREE char *digits = text_hexadecimal(BYTES_OF(random));
        AUTO_FREE char *name = format(SEGMENT_PREFIX "%s" SPOOL_FILE_SUFFIX, digits);
        if (renameat(folder, names.items[i], folder, name) != 0 && errno != ENOENT)
            return FAIL(error,
                        "cannot rename %s in the spool: %m; collect as the spool's owner, "
                        "on a file system that can be written",
                        names.items[i]);
    }
    /* If a crash undid a rename after its records were committed, they would count again. */
    if (has_segment && fsync(folder) != 0 && errno != EINVAL)
        return FAIL(error, "cannot write the spool to its disk: %m");
    return true;
}

static bool try_lock(int fd, unsigned *pauses)
{
    for (; flock(fd, LOCK_EX | LOCK_NB) != 0; --*pauses) {
        if (!*pauses)
            return false;
        usleep(LOCK_PAUSE_MICROSECONDS);
    }
    return true;
}

bool segment_open(int folder, const char *name, unsigned *pauses, struct segment *segment,
                  struct error *error)
{
    *segment = (struct segment){.name = must(strdup(name)), .fd = -1};
    struct stat file;
    if (fstatat(folder, name, &file, AT_SYMLINK_NOFOLLOW) != 0) {
        if (errno == ENOENT)
            return true;
        return FAIL(error, "cannot look at %s in the spool: %m", name);
    }
    segment->is_stray = !S_ISREG(file.st_mode);
    if (segment->is_stray)
        return true;
    AUTO_CLOSE int fd = openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0 && (errno == ENOENT || file.st_size == 0))
        return true;
    if (fd < 0)
        return FAIL(error,
                    "cannot read %s of uid %u in the spool: %m; the spool needs mode %o and "
                    "the collector's group",
                    name, file.st_uid, SPOOL_FOLDER_MODE);
    segment->is_locked = pauses && try_lock(fd, pauses);
    if (fstat(fd, &file) != 0 || !S_ISREG(file.st_mode))
        return true;
    segment->uid = file.st_uid;
    segment->id = DIGEST(SPAN("segment"), span_of(name), BYTES_OF(file.st_uid));
    segment->size = (uint64_t)file.st_size;
    segment->fd = fd;
    fd = -1;
    return true;
}

void segment_close(struct segment *segment)
{
    free(segment->name);
    release_descriptor(&segment->fd);
    *segment = (struct segment){.fd = -1};
}

static bool visit_file(int folder, const char *name, piece_visitor *visit, void *context,
                       struct error *error)
{
    AUTO(segment_close) struct segment file;
    if (!segment_open(folder, name, NULL, &file, error))
        return false;
    AUTO(scan_release) struct scan scan = {.fd = file.fd, .end = file.size, .is_final = true};
    for (struct piece piece; scan_next(&scan, &piece, error);) {
        if (piece.kind == PIECE_END)
            return true;
        visit(context, &piece, file.uid);
    }
    return false;
}

bool folder_visit(const char *path, piece_visitor *visit, void *context, struct error *error)
{
    AUTO_CLOSE int folder = folder_open(path, error);
    AUTO(strings_release) struct strings names = {0};
    if (folder < 0 || !folder_list(folder, &names, error))
        return false;
    bool is_whole = true;
    for (size_t i = 0; i < names.count; i++)
        if (folder_kind(names.items[i]) != ENTRY_BATCH)
            is_whole &= visit_file(folder, names.items[i], visit, context, error);
    return is_whole;
}

bool folder_put_file(const char *folder, const char *name, struct span content)
{
    const mode_t for_owner_and_group = 0640;
    AUTO_FREE char *path = format("%s/%s", folder, name);
    AUTO_FREE char *hidden = format("%s/.unfinished-XXXXXX", folder);
    AUTO_CLOSE int directory = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (directory < 0)
        return false;
    AUTO_CLOSE int fd = mkostemp(hidden, O_CLOEXEC);
    if (fd < 0)
        return false;
    bool is_written = fchmod(fd, for_owner_and_group) == 0 && write_all(fd, content);
    if (!is_written || fsync(fd) != 0 || rename(hidden, path) != 0) {
        int cause = errno;
        unlink(hidden);
        errno = cause;
        return false;
    }
    return fsync(directory) == 0 || errno == EINVAL;
}

int folder_lock(int folder, const char *name)
{
    struct stat file;
    struct stat own;
    if (fstatat(folder, name, &file, AT_SYMLINK_NOFOLLOW) == 0 && fstat(folder, &own) == 0 &&
        ((file.st_uid != own.st_uid && file.st_uid != 0) || !S_ISREG(file.st_mode) ||
         file.st_nlink != 1)) {
        AUTO_FREE char *aside = format("not-%s-%lu", name, (unsigned long)file.st_ino);
        renameat(folder, name, folder, aside);
        return -1;
    }
    int fd = openat(folder, name, O_RDONLY | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC,
                    SPOOL_FILE_MODE);
    if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) == 0)
        return fd;
    release_descriptor(&fd);
    return -1;
}
