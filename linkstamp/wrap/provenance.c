#include "linkstamp/wrap/provenance.h"

#include <string.h>

#include "linkstamp/base/digest.h"
#include "linkstamp/elf/compilers.h"
#include "linkstamp/wrap/code_ranges.h"
#include "linkstamp/wrap/functions.h"

#define NO_ROOM "they do not all fit into the stamp"

static int compare_spans(const void *a, const void *b)
{
    return span_compare(*(const struct span *)a, *(const struct span *)b);
}

/* False if they did not all fit. The second half of the room is kept for other things. */
static bool put_members(struct writer *writer, const struct input_archive *archive)
{
    AUTO_FREE struct span *names = NULL;
    size_t count = 0;
    for (size_t i = 0; i < archive->file.member_count; i++)
        if (archive->is_taken[i])
            *APPEND(names, count) = span_basename(archive->file.members[i].name);
    for (size_t i = 0; !archive->file.member_count && i < archive->traced.count; i++)
        *APPEND(names, count) = span_of(archive->traced.items[i]);
    if (count)
        qsort(names, count, sizeof *names, compare_spans);
    for (size_t i = 0; i < count; i++) {
        if (writer->size >= writer->capacity / 2)
            return false;
        if (i == 0 || !span_equals(names[i], names[i - 1]))
            field_put(writer, FIELD_MEMBER, names[i]);
    }
    return true;
}

static void put_archive(struct writer *writer, const struct input_archive *archive,
                        struct effort *effort)
{
    field_put(writer, FIELD_EVIDENCE, span_of(archive->evidence));
    if (archive->file.member_count && !effort_is_spent(effort, "content ids")) {
        uint64_t id =
            archive->content_id ? archive->content_id : archive_content_id(&archive->file);
        field_put(writer, FIELD_CONTENT_ID, BYTES_OF(id));
    }
    field_put(
        writer, FIELD_CODE,
        (struct span){(const char *)archive->code, archive->code_count * sizeof *archive->code});
    if (!put_members(writer, archive))
        effort_note_unread(effort, "members", NO_ROOM);
}

static void put_shared(struct writer *writer, const struct library *library)
{
    struct file_identity file = binary_identity(&library->file);
    field_put(writer, FIELD_SONAME, span_of(library->needed_as));
    field_put(writer, FIELD_BUILD_ID, file.build_id);
    field_put(writer, FIELD_STAMP_ID, file.stamp_id);
}

/* The archives by path, then the shared libraries by the name that is needed. */
static int compare_libraries(const void *left, const void *right)
{
    const struct library *a = *(const struct library *const *)left;
    const struct library *b = *(const struct library *const *)right;
    if (!a->archive != !b->archive)
        return a->archive ? -1 : 1;
    return a->archive ? strcmp(a->path, b->path) : strcmp(a->needed_as, b->needed_as);
}

static void put_libraries(struct writer *writer, const struct libraries *libraries,
                          const struct library_calls *calls, bool with_callers,
                          struct effort *effort)
{
    AUTO_FREE const void **sorted = must(calloc(libraries->count + 1, sizeof *sorted));
    for (size_t i = 0; i < libraries->count; i++)
        sorted[i] = &libraries->items[i];
    qsort(sorted, libraries->count, sizeof *sorted, compare_libraries);
    bool has_room = true;
    for (size_t i = 0; i < libraries->count; i++) {
        const struct library *library = sorted[i];
        size_t field = field_open(writer, library->archive ? FIELD_ARCHIVE : FIELD_NEEDED);
        field_put(writer, FIELD_PATH, span_of(library->path));
        if (library->archive)
            put_archive(writer, library->archive, effort);
        else
            put_shared(writer, library);
        has_room &= functions_put(writer, calls, library, with_callers);
        field_close(writer, field);
    }
    if (!functions_put(writer, calls, NULL, with_callers) || !has_room)
        effort_note_unread(effort, "functions", NO_ROOM);
}

void provenance_put(struct writer *record, struct writer *stamp, struct findings *findings)
{
    struct effort *effort = findings->effort;
    members_find(findings);
    code_ranges_find(findings);
    AUTO(libraries_release) struct libraries libraries = {NULL, 0};
    libraries_find(&libraries, findings);
    struct library_calls calls = functions_find(findings, &libraries);

    field_put(record, FIELD_OUTPUT_KIND, span_of(binary_kind(findings->output)));
    compilers_put(record, findings->output, effort);
    if (stamp)
        writer_append(stamp, writer_span(record));
    put_libraries(record, &libraries, &calls, true, effort);
    effort_put_unread(effort, record);
    if (stamp) {
        put_libraries(stamp, &libraries, &calls, false, effort);
        effort_note_unread(effort, "callers", "the link stripped their names");
        effort_put_unread(effort, stamp);
    }
    free(calls.items);
    name_table_release(&findings->output_symbols);
}
