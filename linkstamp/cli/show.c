#include "linkstamp/cli/show.h"

#include "linkstamp/elf/describe.h"
#include "linkstamp/elf/stamp.h"

/* What any ELF file tells, under the keys that a stamp would fill. */
static void describe_without_provenance(json_t *object, const struct binary *binary)
{
    AUTO(strings_release) struct strings compilers = {0};
    AUTO(strings_release) struct strings needed = {0};
    binary_compilers(binary, &compilers);
    binary_dynamic_strings(binary, DT_NEEDED, &needed);
    json_object_set_new(object, "kind", json_string(binary_kind(binary)));
    for (size_t i = 0; i < compilers.count; i++)
        json_array_append_new(json_object_get(object, "compilers"),
                              json_bytes(span_of(compilers.items[i])));
    for (size_t i = 0; i < needed.count; i++)
        json_array_append_new(json_object_get(object, "shared_objects"),
                              json_pack("{s:o, s:n, s:n, s:n}", "soname",
                                        json_bytes(span_of(needed.items[i])), "path", "build_id",
                                        "stamp_id"));
}

static void count_members(json_t *archives)
{
    for (size_t i = 0; i < json_array_size(archives); i++) {
        json_t *archive = json_array_get(archives, i);
        size_t count = json_array_size(json_object_get(archive, "members"));
        json_object_set_new(archive, "members", json_integer((json_int_t)count));
    }
}

bool show_binary(const char *path, struct show_options options, struct error *error)
{
    AUTO(binary_close) struct binary binary = BINARY_CLOSED;
    AUTO_FREE char *provenance = NULL;
    size_t size;
    if (!binary_open(&binary, path, ELF_C_READ, ELF_K_ELF, error) ||
        !stamp_read(&binary, &provenance, &size, error))
        return false;

    struct file_identity file = binary_identity(&binary);
    json_auto_t *object = must(json_object());
    json_object_set_new(object, "file", json_bytes(file.path));
    json_object_set_new(object, "stamp_id", json_hexadecimal(file.stamp_id));
    json_object_set_new(object, "build_id", json_hexadecimal(file.build_id));
    describe_provenance(object, (struct span){provenance, size});
    if (!provenance)
        describe_without_provenance(object, &binary);

    if (options.as_json) {
        json_object_set_new(object, "has_provenance", json_boolean(provenance));
        json_dumpf(object, stdout, JSON_INDENT(2));
        putchar('\n');
        return true;
    }
    if (!options.with_members)
        count_members(json_object_get(object, "archives"));
    json_print_outline(stdout, object, 0);
    if (!provenance)
        puts(file.stamp_id.size
                 ? "The stamp's provenance was stripped. census.links has it under this stamp_id."
                 : "This file has no stamp, so its static libraries are unknown.");
    return true;
}
