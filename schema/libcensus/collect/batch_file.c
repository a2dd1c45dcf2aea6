#include "schema/libcensus/collect/batch_file.h"

#include <inttypes.h>
#include <string.h>
#include <zlib.h>

#include "audit/base/sys.h"
#include "linkstamp/base/text.h"
#include "schema/libcensus/rows/runs.h"
#include "schema/libcensus/spool/folder.h"

#define MAGIC "LCBATCH"
#define NAME_BYTES "abcdefghijklmnopqrstuvwxyz0123456789_"
#define MONTH_HEADING SPAN("month")

/* What stands around a heading in its statement. */
#define COPY_START "COPY census_load."
#define COPY_END " FROM STDIN"

/* Version 1 has no headings: it has a section for each of these, and then the months. */
static const char *const headings_of_version_1[] = {
    "segment (segment_id, from_byte, to_byte)",
    "file (file_id, stamp_id, owner_uid, path, build_id, soname)",
    "set_member (set_id, file_id, evidence)",
    "environment (environment_id, modules, variables)",
    ("run (executable_id, set_id, environment_id, in_container, uid, username, cluster, host, "
     "job_id, directory, step, account, queue, script, command, script_id, run_id, day, "
     "started_at, last_started_at, processes, launches, is_partial)"),
    "run_dlopen (run_id, day, set_id)",
    "run_exit (run_id, day, exits, failures, seconds, cpu_seconds, peak_memory, exit_status)",
    "function (function_id, name)",
    "call (set_id, place, function_id, file_id, caller)",
    "unit (set_id, place, units, compiler, version, language, flags)",
    ("link (link_id, linked_at, exit_status, stamp_id, archive_set_id, shared_set_id, "
     "environment_id, uid, username, cluster, host, job_id, directory, output, build_id, kind, "
     "linker, compiler, call_set_id, unit_set_id, linker_version, driver, command, unread, "
     "is_scanned)"),
    "set_aside (segment_id, at_byte, size, uid, cluster, reason, content)",
    ("installation (installation_id, owner_uid, source, package, version, prefix, project, "
     "module)"),
    "claim (file_id, installation_id)",
    "run_time (run_id, day, seconds, core_hours)",
    "collector (collector_id, cluster, host, backlog_bytes, lag_seconds, version)",
    "run_detail (run_id, day, processes, is_partial, counts_all)",
    ("run_function (run_id, day, function_id, file_id, was_called, processes, calls, least_calls, "
     "most_calls)"),
    ("run_point (run_id, day, point, count, numbers, sum, least_number, most_number, texts, "
     "has_more_texts)"),
};

enum {
    BATCH_VERSION = 2,
    FORWARDED_TABLES = STAGE_LISTING,
};

struct header {
    char magic[sizeof MAGIC];
    uint64_t version;
    struct digest checksum; /* of all that follows it */
    uint64_t unpacked_size;
    struct batch_range range;
    struct tally tally;
};

_Static_assert(sizeof(struct header) == 112, "a change needs a new version");

static struct digest checksum_of(struct span file)
{
    return DIGEST(span_skip(file, offsetof(struct header, unpacked_size)));
}

static void put_section(FILE *body, struct span bytes)
{
    uint64_t size = bytes.size;
    fwrite(&size, sizeof size, 1, body);
    fwrite(bytes.data, 1, bytes.size, body);
}

static bool take_section(struct span *body, struct span *bytes)
{
    uint64_t size = field_number(span_head(*body, sizeof size));
    if (body->size < sizeof size || size > body->size - sizeof size)
        return false;
    *bytes = span_head(span_skip(*body, sizeof size), size);
    *body = span_skip(*body, sizeof size + size);
    return true;
}

/* Such as "claim (file_id, installation_id)". */
static struct span heading_of(enum staging_table table)
{
    struct span rest = span_skip(span_of(batch_copy_statement(table)), SPAN(COPY_START).size);
    return span_head(rest, span_search(rest, SPAN(COPY_END)));
}

/* A heading becomes part of a statement, so it may hold nothing but names. */
static bool add_section(struct batch *batch, struct span heading, struct span rows)
{
    if (span_equals(heading, MONTH_HEADING)) {
        strings_add(&batch->months, rows);
        return true;
    }
    AUTO_FREE char *text = span_to_string(heading);
    const char *end = text + strspn(text, NAME_BYTES);
    if (!span_starts_with(span_of(end), SPAN(" (")) ||
        strcmp(end + 2 + strspn(end + 2, NAME_BYTES ", \n"), ")") != 0)
        return false;
    if (rows.size)
        *APPEND(batch->received, batch->received_count) =
            (struct received_rows){format(COPY_START "%s" COPY_END, text), rows};
    return true;
}

static bool read_sections(struct span body, uint64_t version, struct batch *batch)
{
    for (size_t number = 0; body.size; number++) {
        struct span heading = MONTH_HEADING;
        struct span rows;
        if (version == 1 && number < COUNT_OF(headings_of_version_1))
            heading = span_of(headings_of_version_1[number]);
        if ((version > 1 && !take_section(&body, &heading)) || !take_section(&body, &rows) ||
            !add_section(batch, heading, rows))
            return false;
    }
    return true;
}

char *batch_pack(struct batch *batch, const struct batch_range *range, size_t *size)
{
    runs_stage(batch);
    AUTO(buffer_release) struct buffer body = {0};
    buffer_open(&body);
    for (size_t table = 0; table < FORWARDED_TABLES; table++) {
        if (!buffer_span(&batch->tables[table]).size)
            continue;
        put_section(body.stream, heading_of(table));
        put_section(body.stream, buffer_span(&batch->tables[table]));
    }
    for (size_t i = 0; i < batch->months.count; i++) {
        put_section(body.stream, MONTH_HEADING);
        put_section(body.stream, span_of(batch->months.items[i]));
    }
    struct span plain = buffer_span(&body);
    struct header header = {MAGIC, BATCH_VERSION, {{0}}, plain.size, *range, batch->tally};
    uLongf packed_size = compressBound(plain.size);
    char *file = must(malloc(sizeof header + packed_size));
    if (compress2((Bytef *)file + sizeof header, &packed_size, (const Bytef *)plain.data,
                  plain.size, Z_BEST_SPEED) != Z_OK)
        on_out_of_memory();
    *size = sizeof header + packed_size;
    memcpy(file, &header, sizeof header);
    header.checksum = checksum_of((struct span){file, *size});
    memcpy(file, &header, sizeof header);
    return file;
}

const char *batch_unpack(struct span file, struct batch *batch, struct batch_range *range)
{
    const char *damaged = "it is damaged, or not all there yet";
    struct header header = {0};
    span_copy((char *)&header, span_head(file, sizeof header));
    if (memcmp(header.magic, MAGIC, sizeof MAGIC) == 0 && header.version > BATCH_VERSION)
        return "a newer collector wrote it, and it waits for one";
    struct digest checksum = checksum_of(file);
    if (file.size < sizeof header || !span_equals(BYTES_OF(checksum), BYTES_OF(header.checksum)) ||
        header.unpacked_size > BATCH_FILE_SIZE_MAX)
        return damaged;
    uLongf size = header.unpacked_size;
    batch->received_bytes = must(malloc(size + 1));
    if (uncompress((Bytef *)batch->received_bytes, &size, (const Bytef *)file.data + sizeof header,
                   file.size - sizeof header) != Z_OK ||
        !read_sections((struct span){batch->received_bytes, size}, header.version, batch))
        return damaged;
    batch->tally = header.tally;
    *range = header.range;
    return NULL;
}

bool batch_deliver(const char *folder, const char *name, struct span file, struct error *error)
{
    if (!folder_put_file(folder, name, file))
        return FAIL(error, "cannot forward into %s: %m; every record is kept", folder);
    return true;
}

char *batch_new_name(struct span file)
{
    AUTO_FREE char *digits = text_hexadecimal(
        span_head(span_skip(file, offsetof(struct header, checksum)), sizeof(struct digest)));
    return format(BATCH_PREFIX "%016" PRIx64 "-%s" BATCH_SUFFIX, sys_clock(CLOCK_REALTIME), digits);
}
