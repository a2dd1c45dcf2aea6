#include "schema/libcensus/db/migrate.h"

#include <string.h>
#include <sys/random.h>

#include "linkstamp/base/text.h"
#include "schema/libcensus/db/applications.h"
#include "schema/libcensus/db/families.h"
#include "schema/libcensus/db/names.h"
#include "schema/libcensus/db/steps.h"
#include "schema/sql/sql.h"

static bool read_version(PGconn *db, int *version, struct error *error)
{
    AUTO(db_result_release) PGresult *state = db_query(db, sql_prepare_migration, NULL, error);
    if (!state)
        return false;
    *version = (int)strtol(PQgetvalue(state, 0, 0), NULL, 10);
    const char *encoding = PQgetvalue(state, 0, 1);
    if (strcmp(encoding, "UTF8") != 0 && strcmp(encoding, "SQL_ASCII") != 0)
        return FAIL(error,
                    "database %s has the encoding %s, which cannot hold every path; create one "
                    "with ENCODING 'UTF8'",
                    PQdb(db), encoding);
    return true;
}

static bool apply(PGconn *db, const struct sql_file *file, struct error *error)
{
    if (db_execute(db, file->text, NULL, error))
        return true;
    if (error->kind == ERROR_LOCK) /* the step is tried again */
        return false;
    return FAIL(error, "%s.sql failed, and nothing was changed: %s", file->name, error->text);
}

char *db_secret(struct error *error)
{
    char secret[32];
    if (getentropy(secret, sizeof secret) == 0)
        return text_hexadecimal((struct span){secret, sizeof secret});
    error_set(error, false, "cannot get random bytes: %m");
    return NULL;
}

static bool provide_secret(PGconn *db, struct error *error)
{
    AUTO_FREE char *digits = db_secret(error);
    return digits && db_execute(db, sql_provide_secret, DB_PARAMETERS(digits), error);
}

static bool migrate(PGconn *db, void *context, struct error *error)
{
    struct migration *migration = context;
    if (!read_version(db, &migration->from_version, error) ||
        !db_execute(db, sql_stop_loads_for_migration, NULL, error))
        return false;
    int version = 0;
    for (const struct sql_file *file = sql_migrations; file->name; file++) {
        AUTO_FREE char *number = format("%d", ++version);
        if (version > migration->from_version &&
            !(apply(db, file, error) &&
              db_execute(db, sql_note_migration, DB_PARAMETERS(number, file->name), error)))
            return false;
    }
    migration->to_version = version;
    if (migration->from_version > version)
        return FAIL(error,
                    "database %s has schema version %d, and this libcensus knows only %d; it can "
                    "still collect and report, but migrate with the newer one",
                    PQdb(db), migration->from_version, version);
    for (const struct sql_file *file = sql_definitions; file->name; file++)
        if (!apply(db, file, error))
            return false;
    AUTO(families_release) struct families families = {0};
    families_add_built_in(&families);
    if (!db_store_families(db, &families, true, error))
        return false;
    if (!applications_store_built_in(db, error) || !provide_secret(db, error))
        return false;
    return db_execute(db, sql_note_change_of_all_names, NULL, error) &&
           db_execute(db, sql_note_catalog_change, NULL, error);
}

bool db_migrate(PGconn *db, struct migration *migration, struct error *error)
{
    const struct step step = {.run = migrate,
                              .context = migration,
                              .tables = "",
                              .excludes_readers = true,
                              .takes_own_locks = true};
    /* The built-in rules for names may have changed too. */
    if (!step_run(db, &step, error))
        return false;
    if (!db_assign_families(db, error))
        return false;
    return db_rename_files(db, error);
}
