#include "schema/ingest/load.h"

#include "linkstamp/base/text.h"
#include "schema/ingest/runs.h"
#include "schema/sql/sql.h"

static bool stage(PGconn *db, struct batch *batch, struct error *error)
{
    runs_stage(batch);
    /* Each in a transaction of its own, which holds its locks only for a moment. */
    for (size_t i = 0; i < batch->months.count; i++)
        if (!db_execute(db, sql_prepare_month, DB_PARAMETERS(batch->months.items[i]), error))
            return false;
    if (!db_execute(db, sql_begin_write, NULL, error))
        return false;
    for (size_t table = 0; table < STAGE_COUNT; table++) {
        struct span rows = buffer_span(&batch->tables[table]);
        if (rows.size && !db_copy(db, batch_copy_statement(table), rows, error))
            return false;
    }
    for (size_t i = 0; i < batch->received_count; i++)
        if (!db_copy(db, batch->received[i].statement, batch->received[i].rows, error))
            return false;
    return true;
}

bool load_batch(PGconn *db, struct batch *batch, struct error *error)
{
    return stage(db, batch, error) && db_execute(db, sql_take_staged, NULL, error);
}

bool load_in_background(PGconn *db, struct batch *batch, struct error *error)
{
    return stage(db, batch, error) && db_send(db, sql_take_staged_and_commit, error);
}

bool load_commit(PGconn *db, struct batch *batch, struct error *error)
{
    batch_empty(batch);
    return db_execute(db, sql_commit, NULL, error);
}

bool load_progress(PGconn *db, struct digest segment, uint64_t *bytes, struct error *error)
{
    AUTO_FREE char *id = text_hexadecimal(BYTES_OF(segment));
    AUTO_FREE char *count = db_value(db, sql_loaded_bytes, DB_PARAMETERS(id), error);
    return span_to_number(span_of(count), bytes);
}
