#include <string.h>
#include <sys/stat.h>

#include "linkstamp/base/json.h"
#include "schema/libcensus/sbom/gather.h"
#include "schema/libcensus/util/render.h"
#include "schema/sql/sql.h"

static char *text_of(const json_t *row, const char *column)
{
    struct span value = json_member(row, column);
    return value.size ? span_to_string(value) : NULL;
}

static bool is_as_it_was(const char *path, const char *id, const json_t *row)
{
    if (id)
        return file_has_id(path, id);
    struct stat status;
    return stat(path, &status) == 0 &&
           (double)status.st_ctim.tv_sec + (double)status.st_ctim.tv_nsec / 1e9 <
               json_number_value(json_object_get(row, "start"));
}

/* The hash is of the file as it is now, so that must be known to be the one that was used. */
static void describe(struct part *part, const json_t *row)
{
    struct span linkage = json_member(row, "linkage");
    AUTO_FREE char *id = text_of(row, "build_id");
    part->path = text_of(row, "path");
    part->package = text_of(row, "package");
    part->version = text_of(row, "version");
    part->source = text_of(row, "source");
    part->is_program = span_equals(linkage, SPAN("program"));
    part->is_static = span_equals(linkage, SPAN("static"));
    if (part->path && *part->path == '/' && is_as_it_was(part->path, id, row))
        part_hash(part);
    if (!part->sha256)
        part->doubt = "the file may have changed since, or cannot be read, so it has no hash";
    if (json_true_in(row, "is_inferred"))
        part->doubt = DOUBT_INFERRED;
    if (!part->is_static)
        part->build_id = TAKE(id);
}

bool bill_of_job(struct bill *bill, PGconn *db, struct error *error)
{
    AUTO(db_result_release) PGresult *result = db_query(db, sql_job_files, NULL, error);
    if (!result)
        return false;
    json_auto_t *rows = render_rows(result);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        bool is_new;
        struct part *part =
            bill_part(bill, json_member(json_array_get(rows, i), "file_id"), &is_new);
        if (is_new)
            describe(part, json_array_get(rows, i));
    }
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        const struct part *part = map_find(&bill->parts, json_member(row, "file_id"));
        const struct part *holder =
            part->is_program ? NULL : map_find(&bill->parts, json_member(row, "holder_id"));
        bill_join(bill, holder ? holder->number : 0, part);
    }
    return true;
}
