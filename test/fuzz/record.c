/* The bytes are a spool file; and, since checksums would stop most, each record is sealed anew. */
#include <sys/mman.h>

#include "linkstamp/base/path.h"
#include "schema/libcensus/collect/batch_file.h"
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

static void seal_records(char *bytes, size_t size)
{
    for (size_t at = 0, claimed; at < size; at += claimed) {
        claimed = record_claimed_size((struct span){bytes + at, size - at});
        if (claimed < sizeof(struct record_header))
            return;
        struct record_header *header = (struct record_header *)(bytes + at);
        header->checksum = record_checksum((struct span){bytes + at, claimed});
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct package_lookup lookup; /* kept, as a service keeps it */
    const struct site site = {.cluster = "cluster", .lookup = &lookup};
    AUTO_FREE char *bytes = span_to_string((struct span){(const char *)data, size});
    seal_records(bytes, size);
    AUTO(batch_release) struct batch batch;
    batch_init(&batch, &site);
    read_as_file(&batch, (struct span){bytes, size});

    struct batch_range range = {0};
    size_t packed_size;
    AUTO_FREE char *packed = batch_pack(&batch, &range, &packed_size);
    batch_empty(&batch);
    REQUIRE(!batch_unpack((struct span){packed, packed_size}, &batch, &range));
    return 0;
}
