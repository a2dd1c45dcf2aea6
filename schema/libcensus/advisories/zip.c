#include "schema/libcensus/advisories/zip.h"

#include <archive.h>
#include <archive_entry.h>

#include "audit/base/pattern.h"

enum {
    BLOCK_SIZE = 64 << 10
};

static void reader_release(struct archive **reader)
{
    archive_read_free(*reader);
}

static const char *cause_of(struct archive *reader)
{
    return archive_error_string(reader) ? archive_error_string(reader) : "it is damaged";
}

static bool add_member(struct osv_rows *rows, struct archive *reader, struct error *error)
{
    AUTO(buffer_release) struct buffer text = {0};
    buffer_open(&text);
    const void *block;
    size_t size;
    la_int64_t offset;
    int status;
    while ((status = archive_read_data_block(reader, &block, &size, &offset)) == ARCHIVE_OK) {
        if ((size_t)offset + size > (size_t)OSV_MEBIBYTES_MAX << 20)
            return FAIL(error, "it is over the limit of %d MiB", OSV_MEBIBYTES_MAX);
        if (size)
            fwrite(block, 1, size, text.stream);
    }
    if (status != ARCHIVE_EOF)
        return FAIL(error, "%s", cause_of(reader));
    return osv_rows_add(rows, pattern_trim(buffer_span(&text)), error);
}

bool zip_add_records(struct osv_rows *rows, const char *path, struct error *error)
{
    AUTO(reader_release) struct archive *reader = must(archive_read_new());
    archive_read_support_format_zip_seekable(reader); /* so that a download cut short is refused */
    if (archive_read_open_filename(reader, path, BLOCK_SIZE) != ARCHIVE_OK)
        return FAIL(error, "%s is no whole zip archive: %s", path, cause_of(reader));
    for (;;) {
        struct archive_entry *entry;
        int status = archive_read_next_header(reader, &entry);
        if (status == ARCHIVE_EOF)
            return true;
        if (status < ARCHIVE_WARN)
            return FAIL(error, "%s: %s", path, cause_of(reader));
        const char *name = archive_entry_pathname(entry);
        if (!name)
            name = "a file whose name is not ASCII.json";
        if (osv_is_record_file(name) && !add_member(rows, reader, error))
            return FAIL(error, "%s: %s: %s", path, name, error->text);
    }
}
