#include "schema/libcensus/catalog/examine.h"

#include <errno.h>
#include <limits.h>
#include <string.h>

#include "audit/base/pattern.h"
#include "audit/base/sys.h"
#include "audit/record/reader.h"
#include "linkstamp/base/path.h"
#include "linkstamp/base/text.h"
#include "linkstamp/elf/binary.h"
#include "schema/libcensus/catalog/symlinks.h"

/* Every image has its own, and they are hardly ever mounted from outside. */
#define IMAGE_PATHS SPAN("/bin/* /sbin/* /lib/* /lib64/* /usr/* /etc/*")

/* Schedulers run a copy of each job's script. */
#define JOB_SCRIPTS \
    SPAN("*/slurm_script */mom_priv/jobs/* */.lsbatch/* */job_scripts/* */flux-script-*")

char *file_use_pack(const struct file_use *use, size_t *size)
{
    enum {
        ROOM_FOR_THE_REST = 64
    };
    const struct file_identity *file = &use->file;
    size_t capacity = file->path.size + file->build_id.size + file->stamp_id.size +
                      use->image.size + ROOM_FOR_THE_REST;
    struct writer fields = {.data = must(malloc(capacity)), .capacity = capacity};
    field_put_file(&fields, FIELD_OBJECT, file, NO_SPAN);
    field_put_number(&fields, FIELD_FLAGS, use->known_by);
    field_put_number(&fields, FIELD_TIME, use->time);
    if (use->in_container)
        field_put_number(&fields, FIELD_IN_CONTAINER, true);
    field_put(&fields, FIELD_DIRECTORY, use->image);
    *size = fields.size;
    return fields.data;
}

bool file_use_unpack(struct span fields, struct file_use *use)
{
    use->known_by = (enum known_by)field_number(field_find(fields, FIELD_FLAGS));
    use->time = field_number(field_find(fields, FIELD_TIME));
    use->in_container = field_number(field_find(fields, FIELD_IN_CONTAINER));
    use->image = field_find(fields, FIELD_DIRECTORY);
    return field_file(field_find(fields, FIELD_OBJECT), &use->file);
}

static bool has_nul(struct span path)
{
    return span_index(path, '\0') < path.size;
}

struct findings findings_by_path(const struct file_use *use)
{
    struct span path = use->file.path;
    AUTO_FREE char *escaped = text_from_bytes(path);
    return (struct findings){
        .path = path_normalize(has_nul(path) ? span_of(escaped) : path, NO_SPAN),
        .owner = NO_OWNER,
        .is_of_interest = use->known_by != KNOWN_AS_SCRIPT && use->known_by != KNOWN_AS_OTHER_NAME,
    };
}

/* The last two would mean the collector's own descriptors. */
static bool may_look_at(struct span path, const char *normalized)
{
    return !has_nul(path) && path.size < PATH_MAX && span_starts_with(path, SPAN("/")) &&
           !span_starts_with(span_of(normalized), SPAN("/proc/")) &&
           !span_starts_with(span_of(normalized), SPAN("/dev/fd/"));
}

static bool has_ids(const struct file_use *use)
{
    return use->file.build_id.size || use->file.stamp_id.size;
}

/* Reads the SONAME and the needs too. Where the record has ids, the time of the last change no
 * longer matters. */
static bool has_other_ids(const char *real, const struct file_use *use, struct findings *findings)
{
    struct error ignored;
    AUTO(binary_close) struct binary binary = BINARY_CLOSED;
    if (!binary_open(&binary, real, ELF_C_READ, &ignored))
        return false;
    AUTO(strings_release) struct strings sonames = {0};
    binary_dynamic_strings(&binary, DT_SONAME, &sonames);
    if (sonames.count)
        findings->soname = must(strdup(sonames.items[0]));
    binary_dynamic_strings(&binary, DT_NEEDED, &findings->needed);
    struct file_identity found = binary_identity(&binary);
    if (has_ids(use))
        findings->same_since = 0;
    bool are_equal = span_equals(found.build_id, use->file.build_id) &&
                     span_equals(found.stamp_id, use->file.stamp_id);
    return (has_ids(use) || use->known_by == KNOWN_BY_IDS) && !are_equal;
}

/* A script may be a package's if others can read it, or if its directory is closed to us. */
static bool may_be_packaged(const char *real, const struct stat *status, int cause)
{
    if (pattern_list_matches(JOB_SCRIPTS, span_of(real)))
        return false;
    if (!status)
        return cause == EACCES;
    return S_ISREG(status->st_mode) && status->st_mode & (S_IRGRP | S_IROTH);
}

/* Half of the system's packages list /lib, so the system is not asked about links to directories.
 */
static struct claims claims_on_symlink(struct package_lookup *lookup, const char *link,
                                       const struct stat *status)
{
    struct stat target;
    bool leads_to_directory = stat(link, &target) == 0 && S_ISDIR(target.st_mode);
    return package_lookup_find(lookup, link, leads_to_directory ? NULL : status, FILE_SAME);
}

static bool has_further_claim(struct package_lookup *lookup, const char *link,
                              const struct claims *of_file)
{
    struct stat status;
    if (lstat(link, &status) != 0)
        return false;
    AUTO(claims_release) struct claims claims = claims_on_symlink(lookup, link, &status);
    for (size_t i = 0; i < claims.count; i++)
        if (!claims_include(of_file, &claims.items[i]))
            return true;
    return false;
}

/* Most links stay inside their installation, as libz.so.1 does. Those add nothing. */
static void find_symlinks(struct package_lookup *lookup, const char *path, const char *real,
                          struct findings *findings)
{
    AUTO(strings_release) struct strings links = {0};
    if (strcmp(path, real) != 0)
        symlinks_on_path(path, &links);
    for (size_t i = 0; i < links.count; i++) {
        const char *link = links.items[i];
        if (!symlink_stays_inside(link, real) || has_further_claim(lookup, link, &findings->claims))
            strings_add(&findings->symlinks, span_of(link));
    }
}

static void examine_symlink(struct package_lookup *lookup, struct findings *findings,
                            volatile bool *is_naming)
{
    struct stat status;
    if (lstat(findings->path, &status) != 0)
        return;
    findings->owner = status.st_uid;
    *is_naming = true;
    findings->claims = claims_on_symlink(lookup, findings->path, &status);
}

static void forget_content(struct findings *findings)
{
    free(TAKE(findings->soname));
    strings_release(&findings->needed);
    findings->needed = (struct strings){0};
}

static uint64_t last_change(const struct stat *status)
{
    return (uint64_t)status->st_ctim.tv_sec * NANOSECONDS_PER_SECOND +
           (uint64_t)status->st_ctim.tv_nsec;
}

/*
 * False unless the image is a directory that has this very file. Without ids that cannot be told
 * from a file that is mounted over it, so the host must have none there.
 */
static bool examine_in_image(struct package_lookup *lookup, const struct file_use *use,
                             struct findings *findings, volatile bool *is_naming)
{
    AUTO_FREE char *root = path_normalize(use->image, NO_SPAN);
    if (!may_look_at(use->image, root) || strcmp(root, "/") == 0)
        return false;
    AUTO_FREE char *real = symlinks_resolve_below(root, findings->path);
    struct stat status;
    if (!real || stat(real, &status) != 0)
        return false;
    if (!has_ids(use) && !pattern_list_matches(IMAGE_PATHS, span_of(findings->path)) &&
        access(findings->path, F_OK) == 0)
        return false;
    findings->same_since = last_change(&status);
    if (has_other_ids(real, use, findings)) {
        findings->same_since = 0;
        forget_content(findings);
        return false;
    }
    findings->is_in_image = true;
    if (use->known_by == KNOWN_AS_OTHER_NAME)
        return true;
    findings->is_of_interest = true;
    findings->owner = status.st_uid;
    free(findings->path);
    findings->path = must(strdup(real + strlen(root)));
    *is_naming = true;
    findings->claims = package_lookup_find_in_image(
        lookup, root, real, use->time < findings->same_since ? FILE_REPLACED : FILE_SAME);
    return true;
}

struct findings examine(struct package_lookup *lookup, const struct file_use *use,
                        volatile bool *is_naming)
{
    struct findings findings = findings_by_path(use);
    if (!may_look_at(use->file.path, findings.path))
        return findings;
    if (use->known_by == KNOWN_AS_SYMLINK) {
        examine_symlink(lookup, &findings, is_naming);
        return findings;
    }
    if (use->image.size && examine_in_image(lookup, use, &findings, is_naming))
        return findings;
    findings.is_in_image = use->in_container && !has_ids(use) &&
                           pattern_list_matches(IMAGE_PATHS, span_of(findings.path));
    if (findings.is_in_image)
        return findings;
    AUTO_FREE char *path = span_to_string(use->file.path);
    AUTO_FREE char *real = path_resolve(path); /* with the file gone, its folder may still tell */
    struct stat status;
    bool exists = stat(real, &status) == 0;
    if (use->known_by == KNOWN_AS_SCRIPT)
        findings.is_of_interest = may_be_packaged(real, exists ? &status : NULL, errno);
    if (!findings.is_of_interest && use->known_by != KNOWN_AS_OTHER_NAME)
        return findings;

    if (exists)
        findings.same_since = last_change(&status);
    bool is_other = exists && findings.is_of_interest && has_other_ids(real, use, &findings);
    findings.is_in_image = use->in_container && (!exists || is_other);
    if (findings.is_in_image) {
        forget_content(&findings);
        return findings;
    }
    if (exists && !is_other)
        findings.owner = status.st_uid;
    if (!is_other && use->known_by != KNOWN_BY_LINK) {
        free(findings.path);
        findings.path = must(strdup(real));
    }
    enum likeness likeness = FILE_SAME;
    if (!exists || is_other || use->time < findings.same_since) {
        likeness = strcmp(findings.path, real) == 0 ? FILE_REPLACED : FILE_RELINKED;
        forget_content(&findings);
    }
    *is_naming = true;
    findings.claims = package_lookup_find(lookup, real, exists ? &status : NULL, likeness);
    find_symlinks(lookup, path, real, &findings);
    return findings;
}

void findings_release(struct findings *findings)
{
    free(findings->path);
    free(findings->soname);
    claims_release(&findings->claims);
    strings_release(&findings->needed);
    strings_release(&findings->symlinks);
}
