#include "schema/libcensus/db/names.h"

#include <string.h>

#include "schema/libcensus/db/steps.h"
#include "schema/sql/sql.h"

#define BEFORE_ALL_IDS "00000000000000000000000000000000"

struct renaming {
    char *done_until; /* a file's id; empty after the last */
    char *next_until; /* the same, once the step has committed */
};

static void renaming_release(struct renaming *renaming)
{
    free(renaming->done_until);
    free(renaming->next_until);
}

static bool name_next_files(PGconn *db, void *context, struct error *error)
{
    struct renaming *renaming = context;
    free(renaming->next_until);
    renaming->next_until =
        db_value(db, sql_name_files_after, DB_PARAMETERS(renaming->done_until), error);
    return renaming->next_until != NULL;
}

bool db_rename_files(PGconn *db, struct error *error)
{
    /* A load that is under way may be naming its new files by the old catalogue. */
    AUTO_FREE char *version = db_value(db, sql_catalog_version, NULL, error);
    if (!version || !steps_await_loads(db, error) ||
        !db_execute(db, sql_analyze_catalog, NULL, error))
        return false;
    AUTO(renaming_release) struct renaming renaming = {must(strdup(BEFORE_ALL_IDS)), NULL};
    const struct step step = {.run = name_next_files,
                              .context = &renaming,
                              .tables = "^(installation|claim|postponed_file)$"};
    while (*renaming.done_until) {
        if (!step_run(db, &step, error))
            return false;
        free(renaming.done_until);
        renaming.done_until = TAKE(renaming.next_until);
    }
    if (!db_execute(db, sql_note_files_named, DB_PARAMETERS(version), error))
        return false;
    if (!steps_run_task(db, "drop unused installations", "{}", error))
        return false;
    return db_execute(db, sql_analyze_catalog, NULL, error);
}
