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

static json_t *describe_function(struct span function)
{
    return must(json_pack("{s:o, s:o}", "name", json_bytes(field_find(function, FIELD_NAME)),
                          "callers", describe_all(function, FIELD_CALLER, json_bytes)));
}

static json_t *describe_units(struct span units)
{
    json_t *object = must(json_object());
    json_object_set_new(object, "compiler", json_bytes(field_find(units, FIELD_NAME)));
    json_object_set_new(object, "version", json_bytes(field_find(units, FIELD_VERSION)));
    json_object_set_new(object, "language", json_bytes(field_find(units, FIELD_LANGUAGE)));
    json_object_set_new(object, "flags", json_bytes(field_find(units, FIELD_OPTIONS)));
    json_object_set_new(object, "count",
                        json_integer((uint32_t)field_number(field_find(units, FIELD_COUNT))));
    return object;
}

static json_t *describe_archive(struct span file)
{
    json_t *object = must(json_object());
    json_object_set_new(object, "path", json_bytes(field_find(file, FIELD_PATH)));
    json_object_set_new(object, "evidence", json_bytes(field_find(file, FIELD_EVIDENCE)));
    json_object_set_new(object, "members", describe_all(file, FIELD_MEMBER, json_bytes));
    json_object_set_new(object, "content_id", json_hexadecimal(field_find(file, FIELD_CONTENT_ID)));
    json_object_set_new(object, "functions", describe_all(file, FIELD_FUNCTION, describe_function));
    return object;
}

static json_t *describe_needed(struct span file)
{
    json_t *object = describe_file(file);
    json_object_set_new(object, "soname", json_bytes(field_find(file, FIELD_SONAME)));
    json_object_set_new(object, "functions", describe_all(file, FIELD_FUNCTION, describe_function));
    return object;
}

void describe_provenance(json_t *object, struct span provenance)
{
    json_object_set_new(object, "kind", json_bytes(field_find(provenance, FIELD_OUTPUT_KIND)));
    json_object_set_new(object, "linker", json_bytes(field_find(provenance, FIELD_LINKER)));
    json_object_set_new(object, "linker_version",
                        json_bytes(field_find(provenance, FIELD_LINKER_VERSION)));
    json_object_set_new(object, "compilers", describe_all(provenance, FIELD_COMPILER, json_bytes));
    json_object_set_new(object, "units", describe_all(provenance, FIELD_UNITS, describe_units));
    json_object_set_new(object, "archives",
                        describe_all(provenance, FIELD_ARCHIVE, describe_archive));
    json_object_set_new(object, "shared_objects",
                        describe_all(provenance, FIELD_NEEDED, describe_needed));
    json_object_set_new(object, "other_functions",
                        describe_all(provenance, FIELD_FUNCTION, describe_function));
    json_object_set_new(object, "unread", describe_all(provenance, FIELD_UNREAD, json_bytes));
}
