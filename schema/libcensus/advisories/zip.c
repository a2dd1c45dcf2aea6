#include "schema/libcensus/advisories/zip.h"

#include <zip.h>

#include "audit/base/pattern.h"

static void zip_release(zip_t **archive)
{
    if (*archive)
        zip_discard(*archive);
}

static void member_release(zip_file_t **member)
{
    if (*member)
        zip_fclose(*member);
}

static bool add_member(struct osv_rows *rows, zip_t *archive, const zip_stat_t *status,
                       struct error *error)
{
    if (status->size > (zip_uint64_t)OSV_MEBIBYTES_MAX << 20)
        return FAIL(error, "it is over the limit of %d MiB", OSV_MEBIBYTES_MAX);
    AUTO(member_release) zip_file_t *member = zip_fopen_index(archive, status->index, 0);
    if (!member)
        return FAIL(error, "%s", zip_strerror(archive));
    AUTO_FREE char *text = must(malloc(status->size + 1));
    zip_int64_t size =
        zip_fread(member, text, status->size + 1); /* to its end, which checks the sum */
    if (size < 0 || zip_fread(member, &(char){0}, 1) != 0)
        return FAIL(error, "it is damaged: %s", zip_file_strerror(member));
    return osv_rows_add(rows, pattern_trim((struct span){text, (size_t)size}), error);
}

bool zip_add_records(struct osv_rows *rows, const char *path, struct error *error)
{
    int code;
    AUTO(zip_release) zip_t *archive = zip_open(path, ZIP_RDONLY, &code);
    if (!archive) {
        zip_error_t cause;
        zip_error_init_with_code(&cause, code);
        error_set(error, false, "cannot read %s as a whole zip archive: %s", path,
                  zip_error_strerror(&cause));
        zip_error_fini(&cause);
        return false;
    }
    for (zip_int64_t i = 0; i < zip_get_num_entries(archive, 0); i++) {
        zip_stat_t status;
        if (zip_stat_index(archive, (zip_uint64_t)i, 0, &status) != 0)
            return FAIL(error, "%s: %s", path, zip_strerror(archive));
        if (osv_is_record_file(status.name) && !add_member(rows, archive, &status, error))
            return FAIL(error, "%s: %s: %s", path, status.name, error->text);
    }
    return true;
}
