#include "schema/libcensus/rows/shared_rows.h"

#include <limits.h>
#include <string.h>

#include "linkstamp/base/json.h"
#include "linkstamp/base/text.h"
#include "schema/libcensus/rows/users.h"

static void add_member(struct file_set *set, struct digest file_id, struct span evidence)
{
    struct set_member *member = APPEND(set->members, set->count);
    *member = (struct set_member){.file_id = file_id};
    span_copy(member->evidence, span_head(evidence, sizeof member->evidence - 1));
    /* A record may claim anything, and this goes into an array without quotes. */
    for (char *letter = member->evidence; *letter; letter++)
        if (*letter < 'a' || *letter > 'z')
            *letter = '?';
}

static void add_symlinks(struct file_set *set, const struct staged_file *staged)
{
    for (size_t i = 0; i < staged->symlink_count; i++)
        add_member(set, staged->symlinks[i], SPAN("symlink"));
}

struct digest file_set_add(struct batch *batch, struct file_set *set, const struct file_use *use,
                           struct span evidence)
{
    struct staged_file staged = stage_file(batch, use);
    add_member(set, staged.id, evidence);
    add_symlinks(set, &staged);
    return staged.id;
}

void file_set_add_symlinks(struct batch *batch, struct file_set *set, const struct event *event)
{
    for (struct span rest = event->fields, path;
         field_next_tagged(&rest, FIELD_OPENED_AS, &path);) {
        struct file_use use = event_use(
            event, &(struct file_identity){.path = span_head(path, PATH_MAX)}, KNOWN_AS_OTHER_NAME);
        struct staged_file staged = stage_file(batch, &use);
        add_symlinks(set, &staged);
    }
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

static void write_set(struct batch *batch, struct digest id, const struct file_set *set)
{
    bool has_evidence = false;
    struct row row = batch_row(batch, STAGE_FILE_SET);
    row_id(&row, id);
    row_text(&row, "{");
    for (size_t i = 0; i < set->count; i++) {
        AUTO_FREE char *digits = text_hexadecimal(BYTES_OF(set->members[i].file_id));
        fputs(digits, row.stream);
        fputc(i + 1 < set->count ? ',' : '}', row.stream);
        has_evidence |= set->members[i].evidence[0] != 0;
    }
    row_text(&row, has_evidence ? "{" : NULL);
    for (size_t i = 0; has_evidence && i < set->count; i++) {
        const char *evidence = set->members[i].evidence;
        fputs(*evidence ? evidence : "NULL", row.stream);
        fputc(i + 1 < set->count ? ',' : '}', row.stream);
    }
    row_end(&row);
}

struct digest stage_set(struct batch *batch, struct file_set *set)
{
    if (set->count == 0)
        return (struct digest){{0}};
    file_set_compact(set);
    struct span members = {(const char *)set->members, set->count * sizeof *set->members};
    struct digest id = DIGEST(SPAN("set"), members);
    if (is_first_in_batch(batch, id))
        write_set(batch, id, set);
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

void batch_write_origin(struct batch *batch, struct row *row, uid_t uid, const struct event *event)
{
    row_number(row, uid);
    struct span user =
        event->imported ? event->imported->user : span_of(users_name(&batch->users, uid));
    row_bytes(row, span_head(user, LOGIN_NAME_MAX));
    row_bytes(row, event->imported ? event->imported->cluster : span_of(batch->site->cluster));
    row_bytes(row, event->host);
    row_bytes(row, event->job.id);
    row_bytes(row, event->directory);
}

void stage_signature(struct batch *batch, struct digest holder, struct span signature)
{
    struct row row = batch_row(batch, STAGE_SIGNATURE);
    row_id(&row, holder);
    row_uuid(&row, signature);
    row_end(&row);
}
