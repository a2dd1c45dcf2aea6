/* Checks of this node's files: configuration, installation, spool and credentials. */
#include <fcntl.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "audit/policy/config.h"
#include "audit/record/spool.h"
#include "linkstamp/base/path.h"
#include "schema/libcensus/config/config_mistakes.h"
#include "schema/libcensus/doctor/doctor.h"

enum {
    LUSTRE_MAGIC = 0x0bd00bd0,
    GPFS_MAGIC = 0x47504653,
};

/* What keeps other users from `path`, which needs `mode` for them; or NULL. */
static char *closed_to_others(const char *path, mode_t mode)
{
    for (char *part = path_resolve(path);; mode = S_IXOTH) {
        struct stat file;
        if (stat(part, &file) == 0 && (file.st_mode & mode) != mode)
            return part;
        char *parent = strcmp(part, "/") == 0 ? NULL : path_directory(part);
        free(part);
        part = parent;
        if (!part)
            return NULL;
    }
}

/* A spool that only its owner reaches is a trial, and then nothing has to serve other users. */
static bool check_open_to_all(const struct doctor *doctor, const char *path, struct error *error)
{
    AUTO_FREE char *spool_barrier = closed_to_others(doctor->settings.spool, 0);
    AUTO_FREE char *barrier = spool_barrier ? NULL : closed_to_others(path, S_IROTH);
    if (barrier)
        return FAIL(error, "other users cannot read %s; run: chmod o+rX %s", path, barrier);
    return true;
}

bool check_configuration(struct doctor *doctor, struct error *error)
{
    const struct settings *settings = &doctor->settings;
    if (doctor->config_error.text[0])
        return FAIL(error, "%s", doctor->config_error.text);
    if (!settings->text)
        return PASS(doctor, "there is no %s, so the defaults apply", settings->path);
    struct span text = {settings->text, settings->size};
    AUTO(strings_release) struct strings mistakes = {0};
    config_mistakes_find(settings->path, text, true, &mistakes);
    if (mistakes.count)
        return FAIL(error, "%s", mistakes.items[0]);
    struct config_cursor cursor = {.rest = text};
    for (struct config_entry entry; config_next(&cursor, &entry);)
        if (entry.key == CONFIG_TRACKING && !entry.choice)
            return FAIL(error, "%s:%u: tracking is off; set it to on", settings->path, entry.line);
    return check_open_to_all(doctor, settings->path, error) &&
           PASS(doctor, "%s has no mistakes", settings->path);
}

bool check_installation(struct doctor *doctor, struct error *error)
{
    static const char *const names[] = {("lib64/" AUDITOR_NAME), "bin/ld", "id-note.o",
                                        "start-hook.o"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        AUTO_FREE char *path = format("%s/%s", doctor->tracking.folder, names[i]);
        if (access(path, R_OK) != 0)
            return FAIL(error, "cannot read %s: %m; install libcensus again", path);
        if (!check_open_to_all(doctor, path, error))
            return false;
    }
    return PASS(doctor, "%s is whole", doctor->tracking.folder);
}

static const char *remark_on_file_system(const char *spool)
{
    struct statfs system;
    if (statfs(spool, &system) != 0)
        return "";
    if (system.f_type == TMPFS_MAGIC)
        return "; it is on tmpfs, which is charged to jobs' memory, so a local disk is better";
    if (system.f_type == NFS_SUPER_MAGIC || system.f_type == LUSTRE_MAGIC ||
        system.f_type == GPFS_MAGIC)
        return "; it is on a shared file system, where appends are slow, so a local disk is better";
    return "";
}

bool check_spool(struct doctor *doctor, struct error *error)
{
    const char *spool = doctor->settings.spool;
    struct stat folder;
    if (stat(spool, &folder) != 0 || !S_ISDIR(folder.st_mode))
        return FAIL(
            error, "there is no folder %s; run 'libcensus spool create' as the collector's account",
            spool);
    if ((folder.st_mode & ALLPERMS) != SPOOL_FOLDER_MODE)
        return FAIL(error, "%s has mode %o; run: chmod %o %s", spool, folder.st_mode & ALLPERMS,
                    SPOOL_FOLDER_MODE, spool);
    if (spool_is_switched_off(span_of(spool)))
        return FAIL(error, "%s is switched off; run 'libcensus spool on'", spool);
    if (folder.st_uid == geteuid() && geteuid() != 0 && folder.st_gid != getegid() &&
        !group_member(folder.st_gid))
        return FAIL(error,
                    "%s has a group that its owner is not in, so users' files cannot be "
                    "read; run: chgrp %u %s",
                    spool, getegid(), spool);

    /* Under a name that no collector takes. */
    AUTO_FREE char *trial = format("%s/doctor-XXXXXX", spool);
    AUTO_CLOSE int fd = mkostemp(trial, O_CLOEXEC);
    bool is_written = fd >= 0 && write_all(fd, SPAN("a trial write\n"));
    if (!is_written)
        error_set(error, false, "cannot write in %s: %m; free some space, or mount it writable",
                  spool);
    if (fd >= 0)
        unlink(trial);
    AUTO_FREE char *barrier = closed_to_others(spool, 0);
    return is_written && PASS(doctor, "%s takes records%s%s", spool,
                              barrier ? ", from you alone" : "", remark_on_file_system(spool));
}

bool check_credentials(struct doctor *doctor, struct error *error)
{
    AUTO(db_address_release) struct db_address address = {NULL, NULL};
    if (!settings_address(&doctor->settings, &address, error))
        return false;
    AUTO_FREE char *file = db_option(address.connection, "passfile");
    const char *from_environment = getenv("PGPASSFILE");
    if (!file && from_environment)
        file = must(strdup(from_environment));
    bool is_named = file != NULL;
    if (!file)
        file = format("%s/.pgpass", getenv("HOME") ? getenv("HOME") : "");
    struct stat status;
    if (!address.origin || (!is_named && access(file, F_OK) != 0))
        return PASS(doctor, "no password file is in use");
    if (stat(file, &status) != 0 || access(file, R_OK) != 0)
        return FAIL(
            error, "cannot read %s: %m; create it, or run doctor as the collector's account", file);
    if (status.st_mode & (S_IRWXG | S_IRWXO))
        return FAIL(
            error,
            "others can use %s, so libpq ignores it; change the password, and run: chmod 600 %s",
            file, file);
    return PASS(doctor, "%s is private", file);
}
