#include "schema/libcensus/doctor/doctor.h"

#include <fcntl.h>
#include <string.h>

#include "audit/policy/config.h"
#include "audit/record/spool.h"
#include "linkstamp/base/command.h"
#include "linkstamp/base/path.h"
#include "schema/libcensus/spool/folder.h"

bool doctor_begin(struct doctor *doctor, const char *loader, struct error *error)
{
    *doctor = (struct doctor){.loader = loader};
    settings_read(&doctor->settings, NULL, &doctor->config_error);
    if (!tracking_describe(&doctor->tracking, &doctor->settings, error))
        return false;
    doctor->scratch = scratch_create(error);
    if (!doctor->scratch)
        return false;
    doctor->spool = format("%s/spool", doctor->scratch);
    bool was_created;
    return folder_create(doctor->spool, &was_created, error);
}

void doctor_release(struct doctor *doctor)
{
    scratch_remove(&doctor->scratch);
    free(doctor->spool);
    tracking_release(&doctor->tracking);
    settings_release(&doctor->settings);
}

bool doctor_write(const char *path, const char *text, struct error *error)
{
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (fd < 0 || !write_all(fd, span_of(text)))
        return FAIL(error, "cannot write %s: %m; set TMPDIR to a folder with room", path);
    return true;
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

struct taker {
    enum record_kind kind;
    void (*visit)(void *, const struct piece *);
    void *context;
    size_t count;
};

static void take_piece(void *context, const struct piece *piece, uid_t uid)
{
    (void)uid;
    struct taker *taker = context;
    bool is_wanted = piece->kind == PIECE_RECORD &&
                     (taker->kind == ANY_RECORD || piece->record.kind == taker->kind);
    taker->count += is_wanted;
    if (is_wanted && taker->visit)
        taker->visit(taker->context, piece);
}

size_t doctor_take_records(const struct doctor *doctor, enum record_kind kind,
                           void (*visit)(void *, const struct piece *), void *context)
{
    struct error ignored;
    struct taker taker = {kind, visit, context, 0};
    bool was_created;
    folder_visit(doctor->spool, take_piece, &taker, &ignored);
    remove_tree(doctor->spool);
    folder_create(doctor->spool, &was_created, &ignored);
    return taker.count;
}

struct span doctor_first_line(const char *output)
{
    return (struct span){output, strcspn(output, "\n")};
}
