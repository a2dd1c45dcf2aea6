/* The bytes are a spool file; and, since its checksum would stop most, a record's fields as well.
 */
#include <sys/mman.h>

#include "linkstamp/base/path.h"
#include "schema/ingest/batch_file.h"
#include "test/fuzz/fuzz.h"

static void read_as_file(struct batch *batch, struct span bytes)
{
    AUTO_CLOSE int fd = memfd_create("spool", 0);
    REQUIRE(write_all(fd, bytes));
    AUTO(scan_release) struct scan scan = {.fd = fd, .end = bytes.size, .is_final = true};
    uint64_t covered = 0;
    struct error error;
    for (struct piece piece; scan_next(&scan, &piece, &error) && piece.kind != PIECE_END;) {
        REQUIRE(piece.offset == covered);
        covered += piece.size;
        batch_add(batch, (struct digest){{0}}, 0, &piece);
    }
    REQUIRE(covered == bytes.size);
}

static void read_as_fields(struct batch *batch, unsigned kind, struct span fields)
{
    size_t capacity = fields.size + BUFSIZ;
    AUTO_FREE char *buffer = must(malloc(capacity));
    struct writer writer = record_begin(buffer, capacity, kind);
    writer_append(&writer, fields);
    read_as_file(batch, record_end(&writer));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct span bytes = {(const char *)data, size};
    const struct site site = {.cluster = "cluster"};
    AUTO(batch_release) struct batch batch;
    batch_init(&batch, &site);
    read_as_file(&batch, bytes);
    if (size)
        read_as_fields(&batch, data[0], span_skip(bytes, 1));

    struct batch_range range = {0};
    size_t packed_size;
    AUTO_FREE char *packed = batch_pack(&batch, &range, &packed_size);
    batch_empty(&batch);
    REQUIRE(!batch_unpack((struct span){packed, packed_size}, &batch, &range));
    return 0;
}
