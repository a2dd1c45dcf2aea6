#include "schema/ingest/batch_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <zlib.h>

#include "audit/record/sys.h"
#include "linkstamp/base/path.h"
#include "linkstamp/base/text.h"
#include "schema/ingest/folder.h"
#include "schema/ingest/runs.h"

#define MAGIC "LCBATCH"

enum {
    BATCH_VERSION = 1,
    FORWARDED_TABLES = STAGE_LISTING,
    BATCH_MODE = 0640,
};

struct header {
    char magic[sizeof MAGIC];
    uint64_t version;
    struct digest checksum; /* of all that follows it */
    uint64_t unpacked_size;
    struct batch_range range;
    struct tally tally;
};

_Static_assert(sizeof(struct header) == 112 && FORWARDED_TABLES == 19,
               "a change needs a new version");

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

char *batch_pack(struct batch *batch, const struct batch_range *range, size_t *size)
{
    runs_stage(batch);
    AUTO(buffer_release) struct buffer body = {0};
    buffer_open(&body);
    for (size_t table = 0; table < FORWARDED_TABLES; table++)
        put_section(body.stream, buffer_span(&batch->tables[table]));
    for (size_t i = 0; i < batch->months.count; i++)
        put_section(body.stream, span_of(batch->months.items[i]));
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
    AUTO_FREE char *plain = must(malloc(size + 1));
    if (uncompress((Bytef *)plain, &size, (const Bytef *)file.data + sizeof header,
                   file.size - sizeof header) != Z_OK)
        return damaged;
    struct span body = {plain, size};
    struct span section;
    for (size_t table = 0; table < FORWARDED_TABLES; table++) {
        if (!take_section(&body, &section))
            return damaged;
        fwrite(section.data, 1, section.size, batch->tables[table].stream);
    }
    while (take_section(&body, &section))
        strings_add(&batch->months, section);
    batch->tally = header.tally;
    *range = header.range;
    return NULL;
}

bool batch_deliver(const char *folder, const char *name, struct span file, struct error *error)
{
    AUTO_FREE char *path = format("%s/%s", folder, name);
    AUTO_FREE char *hidden = format("%s/.unfinished-XXXXXX", folder);
    AUTO_CLOSE int fd = mkostemp(hidden, O_CLOEXEC);
    AUTO_CLOSE int directory = fd < 0 ? -1 : open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (directory >= 0 && fchmod(fd, BATCH_MODE) == 0 && write_all(fd, file) && fsync(fd) == 0 &&
        rename(hidden, path) == 0 && (fsync(directory) == 0 || errno == EINVAL))
        return true;
    error_set(error, false, "cannot forward into %s: %m; every record is kept", folder);
    if (fd >= 0)
        unlink(hidden);
    return false;
}

char *batch_new_name(struct span file)
{
    AUTO_FREE char *digits = text_hexadecimal(
        span_head(span_skip(file, offsetof(struct header, checksum)), sizeof(struct digest)));
    return format(BATCH_PREFIX "%016" PRIx64 "-%s" BATCH_SUFFIX, sys_clock(CLOCK_REALTIME), digits);
}
