#include "schema/ingest/shared_rows.h"

#include <string.h>
#include <sys/stat.h>

#include "linkstamp/base/json.h"
#include "linkstamp/base/path.h"
#include "linkstamp/base/text.h"
#include "linkstamp/elf/binary.h"

/* The real path, if the file there is the one that was loaded; else NULL. */
static char *find_on_disk(const struct file_identity *file, uid_t *owner)
{
    AUTO_FREE char *path = span_to_string(file->path);
    /* Such a path would mean the collector's own descriptors. */
    if (path[0] != '/' || strlen(path) != file->path.size ||
        span_starts_with(file->path, SPAN("/proc/")) ||
        span_starts_with(file->path, SPAN("/dev/fd/")))
        return NULL;
    AUTO_FREE char *real = realpath(path, NULL);
    if (!real) /* with the file gone, its folder may still tell */
        return path_resolve(path);
    struct error ignored;
    struct stat status;
    AUTO(binary_close) struct binary binary = BINARY_CLOSED;
    if (!binary_open(&binary, real, ELF_C_READ, &ignored) || fstat(binary.fd, &status) != 0)
        return NULL;
    struct file_identity found = binary_identity(&binary);
    if (!span_equals(found.build_id, file->build_id) ||
        !span_equals(found.stamp_id, file->stamp_id))
        return NULL;
    *owner = status.st_uid;
    return TAKE(real);
}

static struct digest write_file(struct batch *batch, const struct file_identity *file,
                                bool look_on_disk)
{
    uid_t owner = (uid_t)-1;
    AUTO_FREE char *path = look_on_disk ? find_on_disk(file, &owner) : NULL;
    if (!path) {
        AUTO_FREE char *escaped = text_from_bytes(file->path);
        bool has_nul = span_index(file->path, '\0') < file->path.size;
        path = path_normalize(has_nul ? span_of(escaped) : file->path, NO_SPAN);
    }
    struct digest id = DIGEST(SPAN("file"), span_of(path), file->build_id, file->stamp_id);
    struct row row = batch_row(batch, STAGE_FILE);
    row_id(&row, id);
    row_uuid(&row, file->stamp_id);
    if (owner == (uid_t)-1)
        row_null(&row);
    else
        row_number(&row, owner);
    row_bytes(&row, span_of(path));
    row_bytea(&row, file->build_id);
    row_end(&row);
    return id;
}

struct digest stage_file(struct batch *batch, const struct file_identity *file, bool look_on_disk)
{
    size_t capacity =
        file->path.size + BUILD_ID_SIZE_MAX + STAMP_ID_SIZE + 4UL * FIELD_HEADER_SIZE + 1;
    AUTO_FREE char *key_bytes = must(malloc(capacity));
    struct writer key = {.data = key_bytes, .capacity = capacity};
    writer_append(&key, BYTES_OF(look_on_disk));
    field_put_file(&key, FIELD_OBJECT, file, NO_SPAN);
    if (key.overflowed)
        return write_file(batch, file, look_on_disk);
    bool is_new;
    struct digest *id = map_get(&batch->files, writer_span(&key), sizeof *id, &is_new);
    if (is_new)
        *id = write_file(batch, file, look_on_disk);
    return *id;
}

void file_set_add(struct file_set *set, struct digest file_id, struct span evidence)
{
    struct set_member *member = APPEND(set->members, set->count);
    *member = (struct set_member){.file_id = file_id};
    span_copy(member->evidence, span_head(evidence, sizeof member->evidence - 1));
}

static int compare_members(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct set_member));
}

void file_set_compact(struct file_set *set)
{
    if (set->count == 0)
        return;
    qsort(set->members, set->count, sizeof *set->members, compare_members);
    size_t kept = 1;
    for (size_t i = 1; i < set->count; i++)
        if (!span_equals(BYTES_OF(set->members[i].file_id),
                         BYTES_OF(set->members[kept - 1].file_id)))
            set->members[kept++] = set->members[i];
    set->count = kept;
}

void file_set_release(struct file_set *set)
{
    free(set->members);
}

bool is_first_in_batch(struct batch *batch, struct digest id)
{
    bool is_new;
    map_get(&batch->staged_ids, BYTES_OF(id), 0, &is_new);
    return is_new;
}

struct digest stage_set(struct batch *batch, struct file_set *set)
{
    if (set->count == 0)
        return (struct digest){{0}};
    file_set_compact(set);
    struct span members = {(const char *)set->members, set->count * sizeof *set->members};
    struct digest id = DIGEST(SPAN("set"), members);
    for (size_t i = 0, count = is_first_in_batch(batch, id) ? set->count : 0; i < count; i++) {
        struct row row = batch_row(batch, STAGE_SET_MEMBER);
        row_id(&row, id);
        row_id(&row, set->members[i].file_id);
        row_bytes(&row, span_of(set->members[i].evidence));
        row_end(&row);
    }
    return id;
}

/* As a JSON object; NULL if there are none. */
static char *variable_object(struct span fields)
{
    json_auto_t *object = must(json_object());
    for (struct span entry; field_next_tagged(&fields, FIELD_VARIABLE, &entry);) {
        AUTO_FREE char *name = text_from_bytes(span_take_until(&entry, '='));
        json_object_set_new(object, name, entry.size ? json_bytes(entry) : json_string(""));
    }
    return json_object_size(object) ? must(json_dumps(object, JSON_SORT_KEYS)) : NULL;
}

struct digest stage_environment(struct batch *batch, const struct event *event)
{
    AUTO_FREE char *variables = variable_object(event->fields);
    if (!variables && !event->job.modules.size)
        return (struct digest){{0}};
    struct digest id = DIGEST(SPAN("environment"), event->job.modules, span_of(variables));
    if (is_first_in_batch(batch, id)) {
        AUTO(strings_release) struct strings modules = {0};
        for (struct span rest = event->job.modules; rest.size;)
            strings_add(&modules, span_take_until(&rest, ':'));
        struct row row = batch_row(batch, STAGE_ENVIRONMENT);
        row_id(&row, id);
        row_array(&row, &modules);
        row_text(&row, variables);
        row_end(&row);
    }
    return id;
}
