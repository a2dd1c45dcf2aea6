#include "schema/libcensus/rows/links.h"

#include "audit/base/sys.h"
#include "linkstamp/signatures/signatures.h"
#include "schema/libcensus/rows/stamp_rows.h"

static void write_compilers(struct row *row, struct span provenance)
{
    AUTO(buffer_release) struct buffer list = {0};
    FILE *stream = buffer_open(&list);
    for (struct span name; field_next_tagged(&provenance, FIELD_COMPILER, &name);)
        fprintf(stream, "%s%.*s", ftell(stream) ? "; " : "", SPAN_ARGUMENTS(name));
    row_bytes(row, buffer_span(&list));
}

static void write_unread(struct row *row, struct span provenance)
{
    AUTO(strings_release) struct strings notes = {0};
    for (struct span note; field_next_tagged(&provenance, FIELD_UNREAD, &note);)
        strings_add(&notes, note);
    row_array(row, &notes);
}

/* Writes the columns from linked_at to unread. */
static void write_link(struct batch *batch, struct row *row, uid_t uid, const struct event *event,
                       struct span provenance, struct span build_folder)
{
    struct stamp_sets sets = stage_stamp(batch, event, provenance, build_folder);
    AUTO_FREE char *command = event_command(event);
    row_time(row, event->time);
    row_number(row, field_number(field_find(event->fields, FIELD_EXIT_STATUS)) & EXIT_STATUS_MAX);
    row_uuid(row, event->executable.stamp_id);
    row_id(row, sets.archives);
    row_id(row, sets.shared);
    row_id(row, stage_environment(batch, event));
    batch_write_origin(batch, row, uid, event);
    row_bytes(row, event->executable.path);
    row_bytea(row, event->executable.build_id);
    row_bytes(row, field_find(provenance, FIELD_OUTPUT_KIND));
    row_bytes(row, field_find(provenance, FIELD_LINKER));
    write_compilers(row, provenance);
    row_id(row, sets.calls);
    row_id(row, sets.units);
    row_bytes(row, field_find(provenance, FIELD_LINKER_VERSION));
    row_bytes(row, field_find(event->fields, FIELD_DRIVER));
    row_text(row, command);
    write_unread(row, provenance);
    batch->tally.links++;
}

static void add_signatures(struct batch *batch, struct digest link, struct span fields)
{
    struct span id;
    for (size_t count = 0;
         count < SIGNATURES_FOUND_MAX && field_next_tagged(&fields, FIELD_SIGNATURE, &id); count++)
        if (id.size == sizeof(struct digest))
            stage_signature(batch, link, id);
}

void links_add(struct batch *batch, uid_t uid, const struct event *event)
{
    struct digest id = DIGEST(SPAN("link"), span_of(batch->site->cluster), BYTES_OF(uid),
                              event->host, BYTES_OF(event->time),
                              field_find(event->fields, FIELD_PID), event->executable_field);
    add_signatures(batch, id, event->fields);
    struct row row = batch_row(batch, STAGE_LINK);
    row_id(&row, event->imported ? event->imported->id : id);
    write_link(batch, &row, uid, event, field_find(event->fields, FIELD_PROVENANCE),
               event->directory);
    row_boolean(&row, false);
    row_end(&row);
}

void links_add_scanned(struct batch *batch, const struct file_identity *file,
                       const struct stat *status, struct span provenance)
{
    uint64_t seconds = status->st_mtime > 0 ? (uint64_t)status->st_mtime : 0;
    struct event event = {.time = seconds * NANOSECONDS_PER_SECOND, .executable = *file};
    struct row row = batch_row(batch, STAGE_LINK);
    row_id(&row, DIGEST(SPAN("scanned"), span_of(batch->site->cluster), BYTES_OF(status->st_uid),
                        file->path, file->stamp_id));
    write_link(batch, &row, status->st_uid, &event, provenance,
               span_head(file->path, file->path.size - span_basename(file->path).size));
    row_boolean(&row, true);
    row_end(&row);
}
