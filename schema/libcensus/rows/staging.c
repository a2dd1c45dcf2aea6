#include "schema/libcensus/rows/staging.h"

#include "schema/sql/sql.h"

static const char *const copy_statements[STAGE_COUNT] = {
    [STAGE_SEGMENT] = sql_copy_segment,
    [STAGE_FILE] = sql_copy_file,
    [STAGE_SET_MEMBER] = sql_copy_set_member,
    [STAGE_ENVIRONMENT] = sql_copy_environment,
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
    [STAGE_POSTPONED_FILE] = sql_copy_postponed_file,
    [STAGE_EXAMINED_FILE] = sql_copy_examined_file,
    [STAGE_FILE_SET] = sql_copy_file_set,
    [STAGE_SIGNATURE] = sql_copy_signature,
    [STAGE_RUN_PROFILE] = sql_copy_run_profile,
    [STAGE_RUN_SAMPLE] = sql_copy_run_sample,
    [STAGE_LISTING] = sql_copy_listing,
    [STAGE_SCANNED] = sql_copy_scanned,
};

#define AS_COLUMN(name, ...) #name ","

static const char *copy_run_statement(void)
{
    static char *statement;
    if (!statement) {
        const struct span place = SPAN("JOB_FIELDS");
        size_t at = span_search(span_of(sql_copy_run), place);
        statement = format("%.*s" JOB_FIELDS(AS_COLUMN) "%s", (int)at, sql_copy_run,
                           sql_copy_run + at + place.size);
    }
    return statement;
}

const char *batch_copy_statement(enum staging_table table)
{
    return table == STAGE_RUN ? copy_run_statement() : copy_statements[table];
}

bool is_first_in_batch(struct batch *batch, struct digest id)
{
    bool is_new;
    map_get(&batch->staged_ids, BYTES_OF(id), 0, &is_new);
    return is_new;
}
