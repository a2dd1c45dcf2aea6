/* Checks of the way that records take: from a link, and from a run into the views. */
#include <fcntl.h>
#include <sys/stat.h>

#include "linkstamp/base/path.h"
#include "linkstamp/base/text.h"
#include "linkstamp/elf/stamp.h"
#include "schema/doctor/doctor.h"
#include "schema/ingest/load.h"
#include "schema/ingest/runs.h"
#include "schema/sql/sql.h"

static bool is_stamped(const char *path)
{
    struct error ignored;
    AUTO(binary_close) struct binary binary = BINARY_CLOSED;
    AUTO_FREE char *provenance = NULL;
    size_t size;
    return binary_open(&binary, path, ELF_C_READ, ELF_K_ELF, &ignored) &&
           stamp_read(&binary, &provenance, &size, &ignored) && provenance &&
           binary_identity(&binary).stamp_id.size;
}

bool check_link(struct doctor *doctor, struct error *error)
{
    AUTO_FREE char *compiler = path_search(getenv("PATH"), "gcc");
    if (!compiler)
        return PASS(doctor, "not tried, since there is no gcc on PATH");
    AUTO_FREE char *source = format("%s/program.c", doctor->scratch);
    AUTO_FREE char *program = format("%s/program", doctor->scratch);
    AUTO_CLOSE int fd = open(source, O_WRONLY | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (fd < 0 || !write_all(fd, SPAN("int main(void) { return 0; }\n")))
        return FAIL(error, "cannot write %s: %m; set TMPDIR to a folder with room", source);

    const char *arguments[] = {compiler, source, "-o", program, NULL};
    AUTO_FREE char *plain = NULL;
    AUTO_FREE char *tracked = NULL;
    if (doctor_run(doctor, arguments, false, NULL, &plain) != 0)
        return PASS(doctor, "not tried, since %s cannot link here even untracked", compiler);
    int status = doctor_run(doctor, arguments, true, NULL, &tracked);
    size_t records = doctor_take_records(doctor, RECORD_LINK, NULL, NULL);
    if (status != 0 || !span_equals(span_of(plain), span_of(tracked)))
        return FAIL(error, "%s behaves otherwise when tracked: '%.*s'; install libcensus again",
                    compiler, SPAN_ARGUMENTS(doctor_first_line(tracked)));
    if (records != 1 || !is_stamped(program))
        return FAIL(error,
                    "a link by %s is not stamped; it must find `ld` through COMPILER_PATH, "
                    "and that must be GNU ld",
                    compiler);
    return PASS(doctor, "a link by %s is stamped and recorded", compiler);
}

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
