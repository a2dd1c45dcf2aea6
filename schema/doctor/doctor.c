#include "schema/doctor/doctor.h"

#include <string.h>

#include "audit/policy/config.h"
#include "audit/record/spool.h"
#include "linkstamp/base/command.h"
#include "linkstamp/base/path.h"
#include "schema/ingest/folder.h"

bool doctor_begin(struct doctor *doctor, const char *loader, struct error *error)
{
    *doctor = (struct doctor){.loader = loader};
    settings_read(&doctor->settings, NULL, &doctor->config_error);
    if (!tracking_describe(&doctor->tracking, &doctor->settings, error))
        return false;
    const char *temporary = getenv("TMPDIR");
    AUTO_FREE char *scratch =
        format("%s/libcensus-doctor-XXXXXX", temporary && *temporary == '/' ? temporary : "/tmp");
    if (!mkdtemp(scratch))
        return FAIL(error, "cannot create %s: %m; set TMPDIR to a folder that you can write",
                    scratch);
    doctor->scratch = TAKE(scratch);
    doctor->spool = format("%s/spool", doctor->scratch);
    bool was_created;
    return folder_create(doctor->spool, &was_created, error);
}

void doctor_release(struct doctor *doctor)
{
    if (doctor->scratch)
        remove_tree(doctor->scratch);
    free(doctor->scratch);
    free(doctor->spool);
    tracking_release(&doctor->tracking);
    settings_release(&doctor->settings);
}

struct trial {
    const struct doctor *doctor;
    bool is_tracked;
    const char *preload;
};

static bool set_environment(const void *context)
{
    const struct trial *trial = context;
    const struct tracking *tracking = &trial->doctor->tracking;
    for (size_t i = 0; i < tracking->count; i++) {
        AUTO_FREE char *value = tracking_value(&tracking->variables[i], trial->is_tracked);
        if (value)
            setenv(tracking->variables[i].name, value, true);
        else
            unsetenv(tracking->variables[i].name);
    }
    /* By name, since LD_PRELOAD cannot hold a path with a blank. The probe's RUNPATH finds it. */
    if (trial->preload)
        setenv("LD_PRELOAD", trial->preload, true);
    return setenv(SPOOL_VARIABLE, trial->doctor->spool, true) == 0 &&
           setenv(CONFIG_VARIABLE, "/dev/null", true) == 0 && unsetenv("LD_BIND_NOW") == 0 &&
           unsetenv(STAMP_VARIABLE) == 0;
}

int doctor_run(const struct doctor *doctor, const char *const *arguments, bool is_tracked,
               const char *preload, char **output)
{
    struct trial trial = {doctor, is_tracked, preload};
    return command_run(&(struct command){NULL, arguments, NULL, set_environment, &trial}, output);
}

int doctor_run_probe(const struct doctor *doctor, bool is_tracked, const char *preload,
                     char **output)
{
    AUTO_FREE char *probe = format("%s/doctor/probe", doctor->tracking.folder);
    const char *arguments[] = {doctor->loader, probe, NULL};
    return doctor_run(doctor, arguments + !doctor->loader, is_tracked, preload, output);
}

size_t doctor_take_records(const struct doctor *doctor, enum record_kind kind,
                           void (*visit)(void *, const struct piece *), void *context)
{
    struct error ignored;
    AUTO_CLOSE int folder = folder_open(doctor->spool, &ignored);
    AUTO(strings_release) struct strings names = {0};
    size_t count = 0;
    for (size_t i = 0,
                files = folder >= 0 && folder_list(folder, &names, &ignored) ? names.count : 0;
         i < files; i++) {
        AUTO(segment_close) struct segment file;
        segment_open(folder, names.items[i], NULL, &file, &ignored);
        AUTO(scan_release) struct scan scan = {.fd = file.fd, .end = file.size, .is_final = true};
        for (struct piece piece; scan_next(&scan, &piece, &ignored) && piece.kind != PIECE_END;) {
            bool is_wanted =
                piece.kind == PIECE_RECORD && (kind == ANY_RECORD || piece.record.kind == kind);
            count += is_wanted;
            if (is_wanted && visit)
                visit(context, &piece);
        }
        unlinkat(folder, names.items[i], 0);
    }
    return count;
}

struct span doctor_first_line(const char *output)
{
    return (struct span){output, strcspn(output, "\n")};
}
