#include "schema/ingest/links.h"

#include <limits.h>

#include "linkstamp/base/path.h"
#include "linkstamp/elf/stamp.h"
#include "schema/ingest/shared_rows.h"

enum {
    EXIT_STATUS_MAX = 255
};

/* The wrapper has resolved these paths, and left those in the build folder relative. */
static struct digest stage_libraries(struct batch *batch, struct span provenance,
                                     enum field_tag tag, struct span directory)
{
    AUTO(file_set_release) struct file_set set = {NULL, 0};
    struct file_identity file;
    for (struct span value;
         field_next_tagged(&provenance, tag, &value) && field_file(value, &file);) {
        AUTO_FREE char *path = path_normalize(file.path, span_head(directory, PATH_MAX));
        file.path = span_of(path);
        file_set_add(&set, stage_file(batch, &file, false),
                     tag == FIELD_NEEDED ? SPAN(EVIDENCE_NEEDED)
                                         : field_find(value, FIELD_EVIDENCE));
    }
    return stage_set(batch, &set);
}

static void write_compilers(struct row *row, struct span provenance)
{
    AUTO(buffer_release) struct buffer list = {0};
    FILE *stream = buffer_open(&list);
    for (struct span name; field_next_tagged(&provenance, FIELD_COMPILER, &name);)
        fprintf(stream, "%s%.*s", ftell(stream) ? "; " : "", SPAN_ARGUMENTS(name));
    row_bytes(row, buffer_span(&list));
}

void links_add(struct batch *batch, uid_t uid, const struct event *event)
{
    struct span provenance = field_find(event->fields, FIELD_PROVENANCE);
    struct row row = batch_row(batch, STAGE_LINK);
    row_id(&row, DIGEST(SPAN("link"), span_of(batch->site->cluster), BYTES_OF(uid), event->host,
                        BYTES_OF(event->time), field_find(event->fields, FIELD_PID),
                        event->executable_field));
    row_time(&row, event->time);
    row_number(&row, field_number(field_find(event->fields, FIELD_EXIT_STATUS)) & EXIT_STATUS_MAX);
    row_uuid(&row, event->executable.stamp_id);
    row_id(&row, stage_libraries(batch, provenance, FIELD_ARCHIVE, event->directory));
    row_id(&row, stage_libraries(batch, provenance, FIELD_NEEDED, event->directory));
    row_id(&row, stage_environment(batch, event));
    batch_write_origin(batch, &row, uid, event);
    row_bytes(&row, event->executable.path);
    row_bytea(&row, event->executable.build_id);
    row_bytes(&row, field_find(provenance, FIELD_OUTPUT_KIND));
    row_bytes(&row, field_find(provenance, FIELD_LINKER));
    write_compilers(&row, provenance);
    row_end(&row);
    batch->tally.links++;
}
