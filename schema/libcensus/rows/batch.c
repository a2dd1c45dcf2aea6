#include "schema/libcensus/rows/batch.h"

#include "schema/libcensus/rows/details.h"
#include "schema/libcensus/rows/links.h"
#include "schema/libcensus/rows/runs.h"
#include "schema/libcensus/rows/samples.h"
#include "schema/libcensus/rows/users.h"

enum {
    BATCH_BYTES_MAX = 6 << 20
};

void batch_init(struct batch *batch, const struct site *site)
{
    *batch = (struct batch){.site = site};
    for (size_t table = 0; table < STAGE_COUNT; table++)
        buffer_open(&batch->tables[table]);
}

void batch_release(struct batch *batch)
{
    for (size_t table = 0; table < STAGE_COUNT; table++)
        buffer_release(&batch->tables[table]);
    users_release(&batch->users);
    runs_release(&batch->runs);
    details_release(&batch->details);
    samples_release(&batch->samples);
    map_release(&batch->files);
    map_release(&batch->symlinks);
    map_release(&batch->staged_ids);
    strings_release(&batch->months);
    for (size_t i = 0; i < batch->received_count; i++)
        free(batch->received[i].statement);
    free(batch->received);
    free(batch->received_bytes);
}

void batch_set_aside(struct batch *batch, struct digest segment, uid_t uid,
                     const struct piece *piece, enum set_aside_kind kind, const char *reason)
{
    static const char *const kind_names[] = {
        [SET_ASIDE_BAD] = "bad", [SET_ASIDE_TOO_NEW] = "too new", [SET_ASIDE_DROPPED] = "dropped"};
    struct row row = batch_row(batch, STAGE_SET_ASIDE);
    row_id(&row, segment);
    row_number(&row, piece->offset);
    row_number(&row, piece->size);
    row_number(&row, uid);
    row_bytes(&row, span_of(batch->site->cluster));
    row_text(&row, reason);
    if (piece->record.bytes.size)
        row_bytea(&row, piece->record.bytes);
    else
        row_text(&row, "\\x");
    row_text(&row, kind_names[kind]);
    row_end(&row);
    if (kind != SET_ASIDE_DROPPED)
        batch->tally.set_aside++;
}

const char *batch_add_record(struct batch *batch, uid_t uid, const struct piece *piece)
{
    struct event event;
    const char *reason = event_decode(piece, &event);
    if (reason)
        return reason;
    if (event.kind == RECORD_WATCHED || event.kind == RECORD_SAMPLES) {
        if (uid != 0 && uid != batch->site->keeper)
            return "only a collector may write this kind of record";
        uid = (uid_t)field_number(field_find(event.fields, FIELD_UID));
    }
    if (users_leave_out(&batch->users, batch->site->config, uid, &event)) {
        batch->tally.not_kept++;
        return NULL;
    }
    if (event.kind == RECORD_LINK)
        links_add(batch, uid, &event);
    else
        runs_add(batch, uid, &event);
    batch->tally.records++;
    return NULL;
}

void batch_add(struct batch *batch, struct digest segment, uid_t uid, const struct piece *piece)
{
    const char *reason = batch_add_record(batch, uid, piece);
    if (reason)
        batch_set_aside(batch, segment, uid, piece,
                        event_is_too_new(piece) ? SET_ASIDE_TOO_NEW : SET_ASIDE_BAD, reason);
}

void tally_add(struct tally *sum, const struct tally *more)
{
    sum->records += more->records;
    sum->processes += more->processes;
    sum->links += more->links;
    sum->not_kept += more->not_kept;
    sum->set_aside += more->set_aside;
}

void batch_empty(struct batch *batch)
{
    const struct site *site = batch->site;
    batch_release(batch);
    batch_init(batch, site);
}

static void write_range(struct batch *batch, struct digest id, uint64_t from, uint64_t to,
                        bool is_imported_record)
{
    struct row row = batch_row(batch, STAGE_SEGMENT);
    row_id(&row, id);
    row_number(&row, from);
    row_number(&row, to);
    row_boolean(&row, is_imported_record);
    row_end(&row);
}

void batch_add_range(struct batch *batch, struct digest segment, uint64_t from, uint64_t to)
{
    if (to > from)
        write_range(batch, segment, from, to, false);
}

void batch_mark_imported(struct batch *batch, struct digest key)
{
    if (is_first_in_batch(batch, key))
        write_range(batch, key, 0, 1, true);
}

bool batch_is_full(const struct batch *batch)
{
    size_t bytes = batch->files.bytes + batch->symlinks.bytes + batch->staged_ids.bytes +
                   batch->runs.bytes + batch->run_bytes + batch->details.runs.bytes +
                   batch->details.functions.bytes + batch->details.points.bytes +
                   batch->samples.runs.bytes + batch->samples.places.bytes;
    for (size_t table = 0; table < STAGE_COUNT; table++)
        bytes += (size_t)ftell(batch->tables[table].stream);
    return bytes > BATCH_BYTES_MAX;
}
