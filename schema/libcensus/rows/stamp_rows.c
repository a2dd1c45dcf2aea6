#include "schema/libcensus/rows/stamp_rows.h"

#include <limits.h>

#include "linkstamp/base/path.h"
#include "linkstamp/elf/compilers.h"
#include "linkstamp/elf/stamp.h"

enum {
    STAMP_ROWS_MAX = 100000 /* more than the wrapper ever writes */
};

/* A set's id is a digest of its rows, so they are gathered before they are staged. */
struct rows {
    struct buffer lines;
    size_t count;
};

static void rows_release(struct rows *rows)
{
    buffer_release(&rows->lines);
}

static struct row next_row(struct rows *rows)
{
    struct row row = {rows->count ? rows->lines.stream : buffer_open(&rows->lines), false};
    row_number(&row, rows->count++);
    return row;
}

static struct digest stage_rows(struct batch *batch, enum staging_table table, struct rows *rows)
{
    if (rows->count == 0)
        return (struct digest){{0}};
    struct span lines = buffer_span(&rows->lines);
    struct digest id = DIGEST(table == STAGE_CALL ? SPAN("calls") : SPAN("units"), lines);
    for (bool is_new = is_first_in_batch(batch, id); is_new && lines.size;) {
        struct span line = span_take_until(&lines, '\n');
        struct row row = batch_row(batch, table);
        row_id(&row, id);
        fprintf(row.stream, "\t%.*s\n", SPAN_ARGUMENTS(line));
    }
    return id;
}

struct digest stage_function(struct batch *batch, struct span name)
{
    struct digest id = DIGEST(SPAN("function"), name);
    if (is_first_in_batch(batch, id)) {
        struct row row = batch_row(batch, STAGE_FUNCTION);
        row_id(&row, id);
        row_bytes(&row, name);
        row_end(&row);
    }
    return id;
}

static void gather_calls(struct batch *batch, struct rows *calls, struct span fields,
                         struct digest library)
{
    for (struct span function; field_next_tagged(&fields, FIELD_FUNCTION, &function);) {
        struct span name = field_find(function, FIELD_NAME);
        if (!name.size)
            continue;
        struct digest id = stage_function(batch, name);
        struct span caller = NO_SPAN;
        field_next_tagged(&function, FIELD_CALLER, &caller);
        do {
            struct row row = next_row(calls);
            row_id(&row, id);
            row_id(&row, library);
            row_bytes(&row, caller);
            row_end(&row);
        } while (calls->count < STAMP_ROWS_MAX &&
                 field_next_tagged(&function, FIELD_CALLER, &caller));
        if (calls->count >= STAMP_ROWS_MAX)
            return;
    }
}

/* The wrapper has resolved these paths, and left those in the build folder relative. */
static struct digest stage_libraries(struct batch *batch, const struct event *event,
                                     struct rows *calls, struct span provenance, enum field_tag tag,
                                     struct span directory)
{
    AUTO(file_set_release) struct file_set set = {NULL, 0};
    struct file_identity file;
    for (struct span value;
         field_next_tagged(&provenance, tag, &value) && field_file(value, &file);) {
        AUTO_FREE char *path = path_normalize(file.path, span_head(directory, PATH_MAX));
        file.path = span_of(path);
        if (tag == FIELD_ARCHIVE)
            file.build_id = span_head(field_find(value, FIELD_CONTENT_ID), BUILD_ID_SIZE_MAX);
        struct span evidence = field_find(value, FIELD_EVIDENCE);
        if (tag == FIELD_NEEDED)
            evidence = event->imported ? SPAN("listed") : SPAN(EVIDENCE_NEEDED);
        else if (!evidence.size)
            evidence = SPAN(EVIDENCE_UNCONFIRMED);
        struct file_use use = event_use(event, &file, KNOWN_BY_LINK);
        gather_calls(batch, calls, value, file_set_add(batch, &set, &use, evidence));
    }
    if (tag == FIELD_NEEDED)
        file_set_add_symlinks(batch, &set, event);
    return stage_set(batch, &set);
}

static void gather_units(struct rows *units, struct span provenance)
{
    for (struct span fields;
         units->count < STAMP_ROWS_MAX && field_next_tagged(&provenance, FIELD_UNITS, &fields);) {
        struct row row = next_row(units);
        struct span count = field_find(fields, FIELD_COUNT);
        if (count.size)
            row_number(&row, (uint32_t)field_number(count));
        else
            row_null(&row);
        row_bytes(&row, field_find(fields, FIELD_NAME));
        row_bytes(&row, field_find(fields, FIELD_VERSION));
        row_bytes(&row, field_find(fields, FIELD_LANGUAGE));
        row_bytes(&row, field_find(fields, FIELD_OPTIONS));
        row_end(&row);
    }
}

static void gather_comments(struct rows *units, struct span provenance)
{
    for (struct span comment; units->count < STAMP_ROWS_MAX &&
                              field_next_tagged(&provenance, FIELD_COMPILER, &comment);) {
        struct producer producer = producer_parse(comment);
        struct row row = next_row(units);
        row_null(&row);
        row_bytes(&row, producer.compiler);
        row_bytes(&row, producer.version);
        row_null(&row);
        row_null(&row);
        row_end(&row);
    }
}

struct digest stage_units(struct batch *batch, struct span provenance)
{
    AUTO(rows_release) struct rows units = {0};
    gather_units(&units, provenance);
    if (units.count == 0)
        gather_comments(&units, provenance);
    return stage_rows(batch, STAGE_UNIT, &units);
}

struct stamp_sets stage_stamp(struct batch *batch, const struct event *event,
                              struct span provenance, struct span build_folder)
{
    AUTO(rows_release) struct rows calls = {0};
    struct stamp_sets sets;
    sets.archives = stage_libraries(batch, event, &calls, provenance, FIELD_ARCHIVE, build_folder);
    sets.shared = stage_libraries(batch, event, &calls, provenance, FIELD_NEEDED, build_folder);
    gather_calls(batch, &calls, provenance, (struct digest){{0}});
    sets.calls = stage_rows(batch, STAGE_CALL, &calls);
    sets.units = stage_units(batch, provenance);
    return sets;
}
