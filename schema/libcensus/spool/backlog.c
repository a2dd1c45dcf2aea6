#include "schema/libcensus/spool/backlog.h"

#include <fcntl.h>
#include <string.h>
#include <sys/statvfs.h>
#include <time.h>

#include "audit/record/spool.h"
#include "schema/libcensus/util/map.h"

enum {
    FILE_WEIGHT = 64 << 10, /* the bytes that take as long to load as a file takes to open */
    NEARLY_FULL = 64 << 10,
};

struct user_sums {
    uint64_t weight;
    uint64_t segment_bytes;
};

static int compare_entries(const void *left, const void *right)
{
    const struct backlog_entry *a = left;
    const struct backlog_entry *b = right;
    if (a->users_weight != b->users_weight)
        return a->users_weight < b->users_weight ? -1 : 1;
    if (a->kind == ENTRY_BATCH || b->kind == ENTRY_BATCH || a->file.st_mtime == b->file.st_mtime)
        return a->kind != b->kind ? (int)a->kind - (int)b->kind : strcmp(a->name, b->name);
    return a->file.st_mtime < b->file.st_mtime ? -1 : 1;
}

/* A writer comes to its last name only when all before it have failed. */
static void note_drop(struct backlog *backlog, const struct backlog_entry *entry)
{
    struct span name = span_of(entry->name);
    uint64_t uid;
    uint64_t number;
    if (entry->kind != ENTRY_WRITERS_FILE || !span_to_number(span_take_until(&name, '-'), &uid) ||
        !span_to_number(span_take_until(&name, '.'), &number) || number != SPOOL_FILES_PER_USER - 1)
        return;
    const char *reason = NULL;
    if (!S_ISREG(entry->file.st_mode) || entry->file.st_uid != uid || entry->file.st_nlink != 1)
        reason = "other files had taken the user's names in the spool";
    else if (entry->file.st_size > SPOOL_FILE_SIZE_MAX - NEARLY_FULL)
        reason = "the user's share of the spool was full";
    if (reason)
        *APPEND(backlog->drops, backlog->drop_count) = (struct drop){(uid_t)uid, reason};
}

static void note_full_disk(struct backlog *backlog, int folder)
{
    struct statvfs disk;
    if (fstatvfs(folder, &disk) == 0 && disk.f_blocks &&
        (disk.f_bavail * disk.f_frsize < NEARLY_FULL || (disk.f_files && !disk.f_favail)))
        *APPEND(backlog->drops, backlog->drop_count) =
            (struct drop){0, "the spool's disk was full"};
}

static struct user_sums *sums_of(struct map *users, const struct backlog_entry *entry)
{
    bool is_new;
    return map_get(users, BYTES_OF(entry->file.st_uid), sizeof(struct user_sums), &is_new);
}

bool backlog_read(int folder, struct backlog *backlog, struct error *error)
{
    if (!folder_list(folder, &backlog->names, error))
        return false;
    AUTO(map_release) struct map users = {0};
    for (size_t i = 0; i < backlog->names.count; i++) {
        struct backlog_entry entry = {.name = backlog->names.items[i],
                                      .kind = folder_kind(backlog->names.items[i])};
        if (fstatat(folder, entry.name, &entry.file, AT_SYMLINK_NOFOLLOW) != 0)
            continue;
        uint64_t size = S_ISREG(entry.file.st_mode) ? (uint64_t)entry.file.st_size : 0;
        sums_of(&users, &entry)->weight += size + FILE_WEIGHT;
        sums_of(&users, &entry)->segment_bytes += entry.kind == ENTRY_SEGMENT ? size : 0;
        backlog->bytes += size;
        /* A stray directory that is not empty cannot be removed, so it does not count as work. */
        backlog->has_work |= !S_ISDIR(entry.file.st_mode) || entry.kind == ENTRY_WRITERS_FILE;
        note_drop(backlog, &entry);
        *APPEND(backlog->entries, backlog->count) = entry;
    }
    for (size_t i = 0; i < backlog->count; i++) {
        const struct user_sums *sums = sums_of(&users, &backlog->entries[i]);
        backlog->entries[i].users_weight = sums->weight;
        backlog->entries[i].users_segment_bytes = sums->segment_bytes;
    }
    if (backlog->count)
        qsort(backlog->entries, backlog->count, sizeof *backlog->entries, compare_entries);
    note_full_disk(backlog, folder);
    return true;
}

void backlog_release(struct backlog *backlog)
{
    strings_release(&backlog->names);
    free(backlog->entries);
    free(backlog->drops);
    *backlog = (struct backlog){0};
}

uint64_t backlog_lag(int folder, const struct backlog *backlog, size_t first)
{
    time_t now = time(NULL);
    time_t oldest = now;
    for (size_t i = first; i < backlog->count; i++) {
        const struct backlog_entry *entry = &backlog->entries[i];
        struct statx file;
        bool has_birth = statx(folder, entry->name, AT_SYMLINK_NOFOLLOW, STATX_BTIME, &file) == 0 &&
                         file.stx_mask & STATX_BTIME &&
                         file.stx_btime.tv_sec < entry->file.st_mtime;
        time_t since = has_birth ? file.stx_btime.tv_sec : entry->file.st_mtime;
        if (S_ISREG(entry->file.st_mode) && entry->file.st_size && since < oldest)
            oldest = since;
    }
    return (uint64_t)(now - oldest);
}
