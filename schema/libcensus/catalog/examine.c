#include "schema/libcensus/catalog/examine.h"

#include <limits.h>
#include <string.h>

#include "audit/base/sys.h"
#include "audit/record/reader.h"
#include "linkstamp/base/path.h"
#include "linkstamp/base/text.h"
#include "linkstamp/elf/binary.h"

char *file_use_pack(const struct file_use *use, size_t *size)
{
    enum {
        ROOM_FOR_THE_REST = 64
    };
    const struct file_identity *file = &use->file;
    size_t capacity =
        file->path.size + file->build_id.size + file->stamp_id.size + ROOM_FOR_THE_REST;
    struct writer fields = {.data = must(malloc(capacity)), .capacity = capacity};
    field_put_file(&fields, FIELD_OBJECT, file, NO_SPAN);
    field_put_number(&fields, FIELD_FLAGS, use->known_by);
    field_put_number(&fields, FIELD_TIME, use->time);
    *size = fields.size;
    return fields.data;
}

bool file_use_unpack(struct span fields, struct file_use *use)
{
    use->known_by = (enum known_by)field_number(field_find(fields, FIELD_FLAGS));
    use->time = field_number(field_find(fields, FIELD_TIME));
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
        .is_of_interest = use->known_by != KNOWN_AS_SCRIPT,
    };
}

/* The last two would mean the collector's own descriptors. */
static bool may_look_at(struct span path, const char *normalized)
{
    return !has_nul(path) && path.size < PATH_MAX && span_starts_with(path, SPAN("/")) &&
           !span_starts_with(span_of(normalized), SPAN("/proc/")) &&
           !span_starts_with(span_of(normalized), SPAN("/dev/fd/"));
}

/* Reads the SONAME too. Where the record has ids, the time of the last change no longer matters. */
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
    struct file_identity found = binary_identity(&binary);
    bool has_ids = use->file.build_id.size || use->file.stamp_id.size;
    if (has_ids)
        findings->same_since = 0;
    bool are_equal = span_equals(found.build_id, use->file.build_id) &&
                     span_equals(found.stamp_id, use->file.stamp_id);
    return (has_ids || use->known_by == KNOWN_BY_IDS) && !are_equal;
}

struct findings examine(struct package_lookup *lookup, const struct file_use *use,
                        volatile bool *is_naming)
{
    struct findings findings = findings_by_path(use);
    if (!may_look_at(use->file.path, findings.path))
        return findings;
    AUTO_FREE char *path = span_to_string(use->file.path);
    AUTO_FREE char *real = path_resolve(path); /* with the file gone, its folder may still tell */
    struct stat status;
    bool exists = stat(real, &status) == 0;
    /* Only a script that all may read can be a package's. That leaves out each job's own copy. */
    findings.is_of_interest |= exists && S_ISREG(status.st_mode) && status.st_mode & S_IROTH;
    if (!findings.is_of_interest)
        return findings;

    if (exists)
        findings.same_since = (uint64_t)status.st_ctim.tv_sec * NANOSECONDS_PER_SECOND +
                              (uint64_t)status.st_ctim.tv_nsec;
    bool is_other = exists && has_other_ids(real, use, &findings);
    if (exists && !is_other)
        findings.owner = status.st_uid;
    if (!is_other && use->known_by != KNOWN_BY_LINK) {
        free(findings.path);
        findings.path = must(strdup(real));
    }
    enum likeness likeness = FILE_SAME;
    if (!exists || is_other || use->time < findings.same_since) {
        likeness = strcmp(findings.path, real) == 0 ? FILE_REPLACED : FILE_RELINKED;
        free(TAKE(findings.soname));
    }
    *is_naming = true;
    findings.claims = package_lookup_find(lookup, real, exists ? &status : NULL, likeness);
    return findings;
}

void findings_release(struct findings *findings)
{
    free(findings->path);
    free(findings->soname);
    claims_release(&findings->claims);
}
