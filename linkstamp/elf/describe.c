#include "linkstamp/elf/describe.h"

#include "audit/record/reader.h"
#include "linkstamp/base/memory.h"

json_t *describe_all(struct span fields, enum field_tag tag, json_t *(*describe)(struct span))
{
    json_t *array = must(json_array());
    for (struct span value; field_next_tagged(&fields, tag, &value);)
        json_array_append_new(array, describe(value));
    return array;
}

json_t *describe_file(struct span file)
{
    json_t *object = must(json_object());
    json_object_set_new(object, "path", json_bytes(field_find(file, FIELD_PATH)));
    json_object_set_new(object, "build_id", json_hexadecimal(field_find(file, FIELD_BUILD_ID)));
    json_object_set_new(object, "stamp_id", json_hexadecimal(field_find(file, FIELD_STAMP_ID)));
    return object;
}

static json_t *describe_archive(struct span file)
{
    json_t *object = must(json_object());
    json_object_set_new(object, "path", json_bytes(field_find(file, FIELD_PATH)));
    json_object_set_new(object, "evidence", json_bytes(field_find(file, FIELD_EVIDENCE)));
    json_object_set_new(object, "members", describe_all(file, FIELD_MEMBER, json_bytes));
    return object;
}

static json_t *describe_needed(struct span file)
{
    json_t *object = describe_file(file);
    json_object_set_new(object, "soname", json_bytes(field_find(file, FIELD_SONAME)));
    return object;
}

void describe_provenance(json_t *object, struct span provenance)
{
    json_object_set_new(object, "kind", json_bytes(field_find(provenance, FIELD_OUTPUT_KIND)));
    json_object_set_new(object, "linker", json_bytes(field_find(provenance, FIELD_LINKER)));
    json_object_set_new(object, "compilers", describe_all(provenance, FIELD_COMPILER, json_bytes));
    json_object_set_new(object, "archives",
                        describe_all(provenance, FIELD_ARCHIVE, describe_archive));
    json_object_set_new(object, "shared_objects",
                        describe_all(provenance, FIELD_NEEDED, describe_needed));
}
