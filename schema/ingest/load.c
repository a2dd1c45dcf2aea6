#include "schema/ingest/load.h"

#include "linkstamp/base/text.h"
#include "schema/ingest/runs.h"
#include "schema/sql/sql.h"

static const char *const copy_statements[STAGE_COUNT] = {
    [STAGE_SEGMENT] = sql_copy_segment,
    [STAGE_FILE] = sql_copy_file,
    [STAGE_SET_MEMBER] = sql_copy_set_member,
    [STAGE_ENVIRONMENT] = sql_copy_environment,
    [STAGE_RUN] = sql_copy_run,
    [STAGE_RUN_DLOPEN] = sql_copy_run_dlopen,
    [STAGE_RUN_EXIT] = sql_copy_run_exit,
    [STAGE_FUNCTION] = sql_copy_function,
    [STAGE_CALL] = sql_copy_call,
    [STAGE_UNIT] = sql_copy_unit,
    [STAGE_LINK] = sql_copy_link,
    [STAGE_SET_ASIDE] = sql_copy_set_aside,
    [STAGE_INSTALLATION] = sql_copy_installation,
    [STAGE_CLAIM] = sql_copy_claim,
    [STAGE_RUN_TIME] = sql_copy_run_time,
    [STAGE_COLLECTOR] = sql_copy_collector,
    [STAGE_RUN_DETAIL] = sql_copy_run_detail,
    [STAGE_RUN_FUNCTION] = sql_copy_run_function,
    [STAGE_RUN_POINT] = sql_copy_run_point,
    [STAGE_LISTING] = sql_copy_listing,
    [STAGE_SCANNED] = sql_copy_scanned,
};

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
        if (rows.size && !db_copy(db, copy_statements[table], rows, error))
            return false;
    }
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
