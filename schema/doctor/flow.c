/* Checks of the way that records take, from a run into the views. */
#include "linkstamp/base/text.h"
#include "schema/doctor/doctor.h"
#include "schema/ingest/load.h"
#include "schema/ingest/runs.h"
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
    struct site site = settings_site(&doctor->settings);
    AUTO(trial_load_release) struct trial_load trial = {0};
    batch_init(&trial.batch, &site);
    if (doctor_take_records(doctor, RECORD_START, add_to_batch, &trial) == 0)
        return FAIL(error, "the auditor wrote none; mend that first");
    AUTO(db_release) PGconn *db = settings_connect(&doctor->settings, error);
    if (!db)
        return FAIL(error, "it cannot be loaded; mend the database first");
    AUTO_FREE char *id = text_hexadecimal(BYTES_OF(trial.run_id));
    AUTO(db_result_release)
    PGresult *found = load_batch(db, &trial.batch, error)
                          ? db_query(db, sql_find_run, DB_PARAMETERS(id), error)
                          : NULL;
    if (!found || !db_execute(db, sql_rollback, NULL, error))
        return false;
    if (PQntuples(found) == 0)
        return FAIL(error,
                    "it was loaded, but the views do not show it; run 'libcensus db migrate'");
    return PASS(doctor, "one went from a process to the views, and was rolled back");
}
