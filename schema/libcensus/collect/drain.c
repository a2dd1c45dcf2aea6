#include "schema/libcensus/collect/drain.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/utsname.h>
#include <time.h>

#include "audit/record/spool.h"
#include "linkstamp/base/version.h"
#include "schema/libcensus/collect/batch_file.h"
#include "schema/libcensus/collect/load.h"
#include "schema/libcensus/collect/receive.h"
#include "schema/libcensus/rows/files.h"
#include "schema/sql/sql.h"

enum {
    SEGMENTS_PER_BATCH = 64,
    LOCK_MILLISECONDS = 100,     /* for all the writers that are in the middle of a record */
    SET_ASIDE_PER_STRETCH = 100, /* pieces of junk that get a row each */
    /*
     * A batch ends only with the first record that reaches a multiple of this. So whoever reads a
     * segment again cuts it the same way, and a batch that is forwarded twice is known for a copy.
     */
    STRETCH_SIZE = 2 << 20,
};

struct drain {
    struct pass *pass;
    int folder;
    struct backlog backlog;
    size_t next;     /* entry */
    uint64_t unread; /* bytes */
    bool is_careful; /* each segment has its own batch, since the database has refused one */
    unsigned pauses;
    struct batch batch;
    struct batch_range range;
    struct postponed postponed;
    struct tally unconfirmed; /* of the batch that the database is working on */
    /* Read to their end. They stay locked until the batch is committed and they are deleted. */
    struct segment finished[SEGMENTS_PER_BATCH];
    size_t finished_count;
};

static void discard(struct drain *drain)
{
    batch_empty(&drain->batch);
    drain->range = (struct batch_range){0};
    while (drain->finished_count)
        segment_close(&drain->finished[--drain->finished_count]);
}

static void drain_release(struct drain *drain)
{
    discard(drain);
    batch_release(&drain->batch);
    backlog_release(&drain->backlog);
    postponed_release(&drain->postponed);
    drain->pass->site.postponed = NULL;
    release_descriptor(&drain->folder);
}

static void leave(struct drain *drain, const struct error *problem)
{
    if (!drain->pass->left.text[0])
        drain->pass->left = *problem;
}

static void stage_sign_of_life(struct drain *drain)
{
    struct utsname system;
    uname(&system);
    struct span cluster = span_of(drain->pass->site.cluster);
    struct row row = batch_row(&drain->batch, STAGE_COLLECTOR);
    row_id(&row, DIGEST(SPAN("collector"), cluster, span_of(system.nodename)));
    row_bytes(&row, cluster);
    row_bytes(&row, span_of(system.nodename[0] ? system.nodename : "unknown"));
    row_number(&row, drain->unread);
    row_number(&row, drain->unread ? backlog_lag(drain->folder, &drain->backlog, drain->next) : 0);
    row_text(&row, libcensus_version);
    row_boolean(&row, drain->pass->is_service);
    row_end(&row);
}

static bool send_batch(struct drain *drain, struct error *error)
{
    struct pass *pass = drain->pass;
    stage_sign_of_life(drain);
    /* The list must be on the disk before the records that name its files are deleted. */
    postponed_write(&drain->postponed, pass->spool);
    if (pass->db)
        return load_in_background(pass->db, &drain->batch, error);
    size_t size;
    AUTO_FREE char *file = batch_pack(&drain->batch, &drain->range, &size);
    AUTO_FREE char *name = batch_new_name((struct span){file, size});
    return batch_deliver(pass->forward, name, (struct span){file, size}, error);
}

static bool confirm(struct drain *drain, struct error *error)
{
    bool is_loaded = !drain->pass->db || db_await(drain->pass->db, error);
    if (is_loaded)
        tally_add(&drain->pass->tally, &drain->unconfirmed);
    drain->unconfirmed = (struct tally){0};
    return is_loaded;
}

/* The next batch can be gathered while the database works on this one. */
static bool hand_over(struct drain *drain, struct error *error)
{
    bool has_rows = drain->range.to || buffer_span(&drain->batch.tables[STAGE_SET_ASIDE]).size ||
                    buffer_span(&drain->batch.tables[STAGE_EXAMINED_FILE]).size;
    if (!confirm(drain, error) || (has_rows && !send_batch(drain, error)))
        return false;
    drain->pass->must_report &= !has_rows;
    drain->unconfirmed = drain->batch.tally;
    batch_empty(&drain->batch);
    drain->range = (struct batch_range){0};
    return true;
}

static bool commit(struct drain *drain, struct error *error)
{
    if (!hand_over(drain, error) || !confirm(drain, error))
        return false;
    for (size_t i = 0; i < drain->finished_count; i++)
        unlinkat(drain->folder, drain->finished[i].name, 0);
    discard(drain);
    return true;
}

static void add_range(struct drain *drain, struct digest segment, uint64_t from, uint64_t to)
{
    batch_add_range(&drain->batch, segment, from, to);
    if (to > from)
        drain->range = (struct batch_range){segment, from, to};
    drain->unread -= to - from < drain->unread ? to - from : drain->unread;
}

static bool should_pause(struct drain *drain)
{
    struct pass *pass = drain->pass;
    pass->is_unfinished |= pass->should_pause && pass->should_pause(pass->context);
    return pass->is_unfinished;
}

/* Adds the pieces up to the stretch's end. A flood of small junk shares one row. */
static bool read_stretch(struct drain *drain, const struct segment *segment, struct scan *scan,
                         bool *is_at_end, struct error *error)
{
    uint64_t end = (scan->offset / STRETCH_SIZE + 1) * STRETCH_SIZE;
    struct piece flood = {.kind = PIECE_JUNK};
    struct piece piece = {.kind = PIECE_RECORD};
    for (unsigned junk = 0; scan->offset < end && piece.kind != PIECE_END;) {
        if (!scan_next(scan, &piece, error))
            return false;
        if (piece.kind == PIECE_JUNK && ++junk > SET_ASIDE_PER_STRETCH) {
            flood.offset = piece.offset;
            flood.size += piece.size;
        } else if (piece.kind != PIECE_END) {
            batch_add(&drain->batch, segment->id, segment->uid, &piece);
        }
    }
    if (flood.size)
        batch_set_aside(&drain->batch, segment->id, segment->uid, &flood, SET_ASIDE_BAD,
                        "many more pieces are torn or damaged");
    *is_at_end = piece.kind == PIECE_END;
    return true;
}

static bool read_segment(struct drain *drain, const struct segment *segment, bool *is_at_end,
                         struct error *error)
{
    PGconn *db = drain->pass->db;
    uint64_t from = 0;
    if (db && !load_progress(db, segment->id, &from, error))
        return false;
    AUTO(scan_release)
    struct scan scan = {
        .fd = segment->fd, .offset = from, .end = segment->size, .is_final = segment->is_locked};
    for (;;) {
        if (!read_stretch(drain, segment, &scan, is_at_end, error))
            return false;
        /* A forwarder cannot pause within a segment, since nothing records how far it has got. */
        bool pauses = !*is_at_end && db && should_pause(drain);
        if (!*is_at_end && !pauses && db && !batch_is_full(&drain->batch))
            continue;
        add_range(drain, segment->id, from, scan.offset);
        from = scan.offset;
        if (*is_at_end || pauses)
            return confirm(drain, error);
        if (!hand_over(drain, error))
            return false;
    }
}

/* A symbolic link, FIFO or directory under a writer's name holds no records, and is removed. */
static void remove_stray(int folder, const char *name)
{
    if (unlinkat(folder, name, 0) != 0 && errno == EISDIR)
        unlinkat(folder, name, AT_REMOVEDIR);
}

static bool drain_segment(struct drain *drain, const char *name, struct error *error)
{
    AUTO(segment_close) struct segment segment;
    struct error problem;
    if (!segment_open(drain->folder, name, &drain->pauses, &segment, &problem))
        leave(drain, &problem); /* one user's file must not hold up the others' */
    if (segment.is_stray)
        remove_stray(drain->folder, name);
    if (segment.fd < 0 || (!drain->pass->db && !segment.is_locked))
        return true;
    bool is_at_end;
    if ((segment.size > STRETCH_SIZE && !commit(drain, error)) ||
        !read_segment(drain, &segment, &is_at_end, error))
        return false;
    if (segment.is_locked && is_at_end) {
        drain->finished[drain->finished_count++] = segment;
        segment = (struct segment){.fd = -1};
    }
    bool is_due = drain->is_careful || !drain->pass->db ||
                  drain->finished_count == SEGMENTS_PER_BATCH || batch_is_full(&drain->batch);
    return !is_due || commit(drain, error);
}

static bool drain_segments(struct drain *drain, struct error *error)
{
    drain->unread = drain->backlog.bytes;
    for (drain->next = 0; drain->next < drain->backlog.count; drain->next++) {
        const struct backlog_entry *entry = &drain->backlog.entries[drain->next];
        if (drain->next && should_pause(drain))
            break;
        if (entry->kind != ENTRY_SEGMENT || drain_segment(drain, entry->name, error))
            continue;
        if (!drain->is_careful || error->kind != ERROR_DATA)
            return false;
        error_set(error, false, "%s of uid %u stays in the spool: %s", entry->name,
                  entry->file.st_uid, error->text);
        leave(drain, error);
        discard(drain);
        if (!db_execute(drain->pass->db, sql_rollback, NULL, error))
            return false;
    }
    return commit(drain, error);
}

/* A file leaves the list only once its name is stored. */
static bool name_postponed_files(struct drain *drain, struct error *error)
{
    struct postponed *postponed = &drain->postponed;
    AUTO_FREE bool *is_named = must(calloc(postponed->files.count + 1, sizeof *is_named));
    bool has_named_any = false;
    for (size_t i = 0; i < postponed->files.count; i++) {
        if (has_named_any && should_pause(drain))
            break;
        is_named[i] = stage_examined_file(&drain->batch, postponed->files.values[i]);
        has_named_any |= is_named[i];
        if (batch_is_full(&drain->batch) && !commit(drain, error))
            return false;
    }
    if (!commit(drain, error))
        return false;
    for (size_t i = 0; i < postponed->files.count; i++)
        if (is_named[i])
            postponed_remove(postponed, postponed->files.values[i]);
    postponed_write(postponed, drain->pass->spool);
    return true;
}

/* One row for each node, user, cause and day. */
static void stage_drops(struct drain *drain, const struct backlog *backlog)
{
    struct utsname system;
    uname(&system);
    time_t day = time(NULL) / (24L * SECONDS_PER_HOUR);
    for (size_t i = 0; i < backlog->drop_count; i++) {
        const struct drop *drop = &backlog->drops[i];
        AUTO_FREE char *reason =
            format("writers on %s may have dropped records: %s", system.nodename, drop->reason);
        struct digest key = DIGEST(span_of(drain->pass->site.cluster), span_of(reason),
                                   BYTES_OF(drop->uid), BYTES_OF(day));
        batch_set_aside(&drain->batch, key, drop->uid, &(struct piece){0}, SET_ASIDE_DROPPED,
                        reason);
    }
}

/*
 * Renames the writers' files to segments. The service leaves alone those of a user who has a large
 * backlog already: renaming would free their file names, and so lift the limit on what they write.
 */
static bool claim(struct drain *drain, struct error *error)
{
    AUTO(backlog_release) struct backlog before = {0};
    AUTO(strings_release) struct strings spared = {0};
    if (!backlog_read(drain->folder, &before, error))
        return false;
    for (size_t i = 0; drain->pass->should_pause && i < before.count; i++)
        if (before.entries[i].users_segment_bytes > SPOOL_FILE_SIZE_MAX)
            strings_add(&spared, span_of(before.entries[i].name));
    strings_sort_unique(&spared);
    stage_drops(drain, &before);
    if (!commit(drain, error) || !folder_claim(drain->folder, &spared, error))
        return false;
    if (drain->pass->on_claim)
        drain->pass->on_claim(drain->pass->context);
    return backlog_read(drain->folder, &drain->backlog, error);
}

/*
 * No file is claimed unless this holds, so that the limit on what a user may write stays in
 * force.
 */
static bool destination_works(const struct drain *drain, const struct stat *spool,
                              struct error *error)
{
    const char *forward = drain->pass->forward;
    uint64_t ignored;
    struct stat folder;
    if (drain->pass->db)
        return load_progress(drain->pass->db, (struct digest){{0}}, &ignored, error);
    if (stat(forward, &folder) != 0 || access(forward, R_OK | W_OK) != 0)
        return FAIL(error, "cannot forward into %s: %m; every record is kept", forward);
    if (!S_ISDIR(folder.st_mode))
        return FAIL(error, "cannot forward into %s: %s; every record is kept", forward,
                    strerror(ENOTDIR));
    if (folder.st_dev != spool->st_dev || folder.st_ino != spool->st_ino)
        return true;
    return FAIL(error, "%s is the spool itself; forward into another folder", forward);
}

bool drain_spool(struct pass *pass, struct error *error)
{
    AUTO(drain_release) struct drain drain = {.pass = pass, .pauses = LOCK_MILLISECONDS};
    batch_init(&drain.batch, &pass->site);
    drain.folder = folder_open(pass->spool, error);
    struct stat spool;
    if (drain.folder < 0 || fstat(drain.folder, &spool) != 0 ||
        !destination_works(&drain, &spool, error))
        return false;
    pass->site.keeper = spool.st_uid;
    /* Collectors on one spool take turns. The database would refuse a record twice in any case. */
    flock(drain.folder, LOCK_EX);
    pass->site.postponed = &drain.postponed;
    postponed_read(&drain.postponed, drain.folder, spool.st_uid, pass->site.cluster);
    if (!claim(&drain, error))
        return false;
    if (!drain_segments(&drain, error)) {
        if (error->kind != ERROR_DATA || !db_execute(pass->db, sql_rollback, NULL, error))
            return false;
        discard(&drain);
        drain.is_careful = true;
        if (!drain_segments(&drain, error))
            return false;
    }
    if (!receive_batches(pass, drain.folder, &drain.backlog, error))
        return false;
    if (!name_postponed_files(&drain, error))
        return false;
    if (!pass->must_report)
        return true;
    return send_batch(&drain, error) && confirm(&drain, error);
}
