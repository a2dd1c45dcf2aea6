#include "schema/libcensus/collect/retry.h"

#include <string.h>

#include "schema/libcensus/collect/load.h"
#include "schema/sql/sql.h"

enum column {
    SEGMENT_ID,
    AT_BYTE,
    UID,
    CLUSTER,
    CONTENT
};

static bool add_row(struct batch *batch, struct site *site, const PGresult *rows, int row)
{
    size_t size;
    char *bytes =
        must(PQunescapeBytea((const unsigned char *)PQgetvalue(rows, row, CONTENT), &size));
    struct piece piece = {.kind = PIECE_RECORD, .size = size};
    site->cluster = PQgetvalue(rows, row, CLUSTER);
    bool is_whole = record_read((struct span){bytes, size}, &piece.record) == RECORD_WHOLE;
    bool is_taken =
        is_whole &&
        !batch_add_record(batch, (uid_t)strtoul(PQgetvalue(rows, row, UID), NULL, 10), &piece);
    batch->tally.set_aside += is_whole && !is_taken;
    PQfreemem(bytes);
    return is_taken;
}

/* Each leaves its place in the transaction that loads it. */
static bool retry_rows(PGconn *db, struct site site, const PGresult *rows, struct tally *tally,
                       struct error *error)
{
    AUTO(batch_release) struct batch batch;
    batch_init(&batch, &site);
    AUTO_FREE bool *is_taken = must(calloc((size_t)PQntuples(rows), sizeof *is_taken));
    for (int row = 0; row < PQntuples(rows); row++)
        is_taken[row] = add_row(&batch, &site, rows, row);
    /* The list of files to be named later belongs to a node's collector. */
    if (site.postponed->waiting && site.examiner->hang_count)
        return FAIL(error, "%s does not answer; the records stay set aside, so try again later",
                    site.examiner->hangs[0].directory);
    if (!load_batch(db, &batch, error))
        return false;
    for (int row = 0; row < PQntuples(rows); row++) {
        const char *const *key =
            DB_PARAMETERS(PQgetvalue(rows, row, SEGMENT_ID), PQgetvalue(rows, row, AT_BYTE));
        AUTO_FREE char *cleared =
            is_taken[row] ? db_value(db, sql_clear_set_aside, key, error) : NULL;
        if (is_taken[row] && (!cleared || !*cleared))
            return cleared &&
                   FAIL(error, "another retry is under way; try again when it has ended");
    }
    tally_add(tally, &batch.tally);
    return db_execute(db, sql_commit, NULL, error);
}

bool retry_set_aside(PGconn *db, struct site site, struct tally *tally, struct error *error)
{
    AUTO(examiner_release) struct examiner examiner = {0};
    AUTO(postponed_release) struct postponed postponed = {0};
    site.examiner = &examiner;
    site.postponed = &postponed;
    const char *const *start = DB_PARAMETERS("00000000000000000000000000000000", "-1");
    AUTO(db_result_release) PGresult *rows = db_query(db, sql_next_set_aside, start, error);
    while (rows && PQntuples(rows)) {
        if (!retry_rows(db, site, rows, tally, error))
            return false;
        AUTO(db_result_release) PGresult *done = TAKE(rows);
        int last = PQntuples(done) - 1;
        rows = db_query(
            db, sql_next_set_aside,
            DB_PARAMETERS(PQgetvalue(done, last, SEGMENT_ID), PQgetvalue(done, last, AT_BYTE)),
            error);
    }
    return rows != NULL;
}
