#include "schema/ingest/drain.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "schema/ingest/folder.h"
#include "schema/ingest/load.h"
#include "schema/sql/sql.h"

enum {
    SEGMENTS_PER_BATCH = 64,
    BYTES_BETWEEN_CHECKS = 64 << 10, /* of whether the batch is full */
};

struct drain {
    PGconn *db;
    int folder;
    struct batch batch;
    struct tally *tally;
    /* Read to their end. They stay locked until the batch is committed and they are deleted. */
    struct segment finished[SEGMENTS_PER_BATCH];
    size_t finished_count;
    struct error unreadable; /* of the first file that had to be left */
};

static void drain_release(struct drain *drain)
{
    batch_release(&drain->batch);
    for (size_t i = 0; i < drain->finished_count; i++)
        segment_close(&drain->finished[i]);
    release_descriptor(&drain->folder);
}

static bool commit(struct drain *drain, struct error *error)
{
    struct batch *batch = &drain->batch;
    if (buffer_span(&batch->tables[STAGE_SEGMENT]).size &&
        !(load_batch(drain->db, batch, error) && db_execute(drain->db, sql_commit, NULL, error)))
        return false;
    drain->tally->records += batch->tally.records;
    drain->tally->processes += batch->tally.processes;
    drain->tally->links += batch->tally.links;
    drain->tally->not_kept += batch->tally.not_kept;
    drain->tally->set_aside += batch->tally.set_aside;
    const struct site *site = batch->site;
    batch_release(batch);
    batch_init(batch, site);

    for (; drain->finished_count; drain->finished_count--) {
        struct segment *segment = &drain->finished[drain->finished_count - 1];
        unlinkat(drain->folder, segment->name, 0);
        segment_close(segment);
    }
    return true;
}

static bool read_segment(struct drain *drain, const struct segment *segment, struct error *error)
{
    uint64_t from;
    if (!load_progress(drain->db, segment->id, &from, error))
        return false;
    AUTO(scan_release)
    struct scan scan = {
        .fd = segment->fd, .offset = from, .end = segment->size, .is_final = segment->is_locked};
    uint64_t checked_at = from;
    for (struct piece piece; scan_next(&scan, &piece, error);) {
        if (piece.kind == PIECE_END) {
            batch_add_range(&drain->batch, segment->id, from, scan.offset);
            return true;
        }
        batch_add(&drain->batch, segment->id, segment->uid, &piece);
        if (scan.offset - checked_at < BYTES_BETWEEN_CHECKS)
            continue;
        checked_at = scan.offset;
        if (batch_is_full(&drain->batch)) {
            batch_add_range(&drain->batch, segment->id, from, scan.offset);
            from = scan.offset;
            if (!commit(drain, error))
                return false;
        }
    }
    return false;
}

/* A link, a FIFO or the like holds no records. It only blocked a writer's name. */
static void remove_stray(int folder, const char *name)
{
    if (unlinkat(folder, name, 0) != 0 && errno == EISDIR)
        unlinkat(folder, name, AT_REMOVEDIR);
}

static bool drain_segment(struct drain *drain, const char *name, struct error *error)
{
    AUTO(segment_close) struct segment segment;
    struct error problem;
    if (!segment_open(drain->folder, name, true, &segment, &problem)) {
        if (!drain->unreadable.text[0])
            drain->unreadable = problem;
        return true; /* one user's file must not hold up the others' */
    }
    if (segment.is_stray)
        remove_stray(drain->folder, name);
    if (segment.fd < 0)
        return true;
    if (!read_segment(drain, &segment, error))
        return false;
    if (segment.is_locked) {
        drain->finished[drain->finished_count++] = segment;
        segment = (struct segment){.fd = -1};
    }
    bool is_due = drain->finished_count == SEGMENTS_PER_BATCH || batch_is_full(&drain->batch);
    return !is_due || commit(drain, error);
}

bool drain_spool(PGconn *db, const char *spool, const struct site *site, struct tally *tally,
                 struct error *error)
{
    AUTO(drain_release) struct drain drain = {.db = db, .folder = -1, .tally = tally};
    batch_init(&drain.batch, site);
    /*
     * Files are claimed only once the database is known to take them. Until then they stay under
     * the writers' names, where the limit on their size holds.
     */
    uint64_t ignored;
    if (!load_progress(db, (struct digest){{0}}, &ignored, error))
        return false;
    drain.folder = folder_open(spool, error);
    if (drain.folder < 0)
        return false;
    flock(drain.folder,
          LOCK_EX); /* collectors take turns; the database would refuse a double too */

    AUTO(strings_release) struct strings names = {0};
    if (!folder_claim(drain.folder, &names, error))
        return false;
    for (size_t i = 0; i < names.count; i++)
        if (!drain_segment(&drain, names.items[i], error))
            return false;
    if (!commit(&drain, error))
        return false;
    *error = drain.unreadable;
    return !drain.unreadable.text[0];
}
