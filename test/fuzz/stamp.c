/* The bytes are a stamp's note; and, since zlib's checksum would stop most, its fields as well. */
#include "linkstamp/elf/stamp.h"

#include "linkstamp/elf/compilers.h"
#include "linkstamp/elf/describe.h"
#include "schema/libcensus/rows/batch.h"
#include "schema/libcensus/rows/stamp_rows.h"
#include "test/fuzz/fuzz.h"

static void read_fields(struct span provenance)
{
    json_auto_t *object = must(json_object());
    describe_provenance(object, provenance);
    free(must(json_dumps(object, 0)));
    struct batch batch;
    AUTO(package_lookup_release) struct package_lookup lookup = {0};
    const struct site site = {.cluster = "cluster", .lookup = &lookup};
    batch_init(&batch, &site);
    stage_stamp(&batch, &(struct event){0}, provenance, SPAN("/build"));
    batch_release(&batch);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct span bytes = {(const char *)data, size};
    AUTO_FREE char *unpacked = NULL;
    size_t unpacked_size;
    if (stamp_unpack(bytes, "file", &unpacked, &unpacked_size, &(struct error){0}))
        read_fields((struct span){unpacked, unpacked_size});
    if (provenance_is_sound(bytes))
        read_fields(bytes);
    struct producer producer = producer_parse(bytes);
    REQUIRE(producer.version.size + producer.options.size <= size);
    return 0;
}
