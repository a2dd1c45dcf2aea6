/* Checks of the way that records take, from a run into the database. */
#include "linkstamp/base/text.h"
#include "schema/libcensus/collect/load.h"
#include "schema/libcensus/doctor/doctor.h"
#include "schema/libcensus/rows/runs.h"
#include "schema/sql/sql.h"

bool check_database(struct doctor *doctor, struct error *error)
{
    AUTO(db_release) PGconn *db = settings_connect(&doctor->settings, error);
    const char *any_segment = "00000000000000000000000000000000";
    return db && db_execute(db, sql_loaded_bytes, DB_PARAMETERS(any_segment), error) &&
           PASS(doctor, "%s has the schema, and %s may load into it", PQdb(db), PQuser(db));
}

struct trial_load {
    struct batch batch;
    struct digest run_id;
};

static void add_to_batch(void *context, const struct piece *piece)
{
    struct trial_load *trial = context;
    struct event event;
    if (!event_decode(piece, &event))
        trial->run_id = runs_id(trial->batch.site, geteuid(), &event);
    batch_add(&trial->batch, trial->run_id, geteuid(), piece);
}

static void trial_load_release(struct trial_load *trial)
{
    batch_release(&trial->batch);
}

bool check_record(struct doctor *doctor, struct error *error)
{
    AUTO_FREE char *output = NULL;
    doctor_run_probe(doctor, true, NULL, &output);
    AUTO(package_lookup_release) struct package_lookup lookup = {0};
    struct site site = site_of(&doctor->settings, &lookup);
    AUTO(trial_load_release) struct trial_load trial = {0};
    batch_init(&trial.batch, &site);
    if (doctor_take_records(doctor, RECORD_START, add_to_batch, &trial) == 0)
        return FAIL(error, "the auditor wrote none; mend that first");
    AUTO(db_release) PGconn *db = settings_connect(&doctor->settings, error);
    if (!db)
        return FAIL(error, "it cannot be loaded; mend the database first");
    AUTO_FREE char *id = text_hexadecimal(BYTES_OF(trial.run_id));
    AUTO_FREE char *may_read = db_value(db, sql_may_read, NULL, error);
    if (!may_read || !load_batch(db, &trial.batch, error))
        return false;
    bool sees_views = *may_read == 't'; /* which a member of census_collector does not */
    AUTO_FREE char *found =
        db_value(db, sees_views ? sql_find_run : sql_day_of_run, DB_PARAMETERS(id), error);
    if (!found || !db_execute(db, sql_rollback, NULL, error))
        return false;
    if (!*found)
        return FAIL(error,
                    "it was loaded, but the views do not show it; run 'libcensus db migrate'");
    return PASS(doctor, "one went from a process to the %s, and was rolled back",
                sees_views ? "views" : "database");
}
