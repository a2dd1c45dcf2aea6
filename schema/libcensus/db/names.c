#include "schema/libcensus/db/names.h"

#include "schema/libcensus/db/steps.h"
#include "schema/libcensus/db/sums.h"
#include "schema/sql/sql.h"

static bool rename_queued_files(PGconn *db, struct error *error)
{
    const struct counted_steps renaming = {.total_sql = sql_count_files_to_rename,
                                           .step_sql = sql_rename_next_files,
                                           .unit = "files named",
                                           .tables = "^(installation|claim|postponed_file)$"};
    return steps_run_counted(db, &renaming, error);
}

bool db_rename_files(PGconn *db, struct error *error)
{
    AUTO_FREE char *version = db_value(db, sql_catalog_version, NULL, error);
    const struct step queue = {.sql = sql_queue_renaming,
                               .parameters = DB_PARAMETERS(version),
                               .tables = "^catalog_change$"};
    /* A load that is under way may be naming its new files by the old catalogue. */
    if (!version || !steps_await_loads(db, error) || !step_run(db, &queue, error))
        return false;
    if (!rename_queued_files(db, error) ||
        !db_execute(db, sql_note_files_named, DB_PARAMETERS(version), error))
        return false;
    /* One that has seen an old claim has not locked that installation. */
    if (!steps_await_loads(db, error) ||
        !steps_run_task(db, "drop unused installations", "{}", error))
        return false;
    return db_add_up(db, error) && db_execute(db, sql_analyze_catalog, NULL, error);
}
