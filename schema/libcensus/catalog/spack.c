/* Spack keeps .spack/spec.json in each prefix; up to 0.16 it was spec.yaml. */
#include "audit/base/pattern.h"
#include "linkstamp/base/json.h"
#include "schema/libcensus/catalog/sources.h"

static bool is_only_for_the_build(const json_t *dependency)
{
    const json_t *types = json_object_get(json_object_get(dependency, "parameters"), "deptypes");
    if (!types) /* before version 4 of the format */
        types = json_object_get(dependency, "type");
    for (size_t i = 0; i < json_array_size(types); i++) {
        struct span type = json_span(json_array_get(types, i));
        if (span_equals(type, SPAN("link")) || span_equals(type, SPAN("run")))
            return false;
    }
    return true;
}

/* As its module is named: NAME/VERSION-HASH. */
static void add_need(struct installation *added, const json_t *nodes, struct span name)
{
    for (size_t i = 0; i < json_array_size(nodes); i++) {
        const json_t *node = json_array_get(nodes, i);
        if (!span_equals(json_member(node, "name"), name))
            continue;
        AUTO_FREE char *module = format("%.*s/%.*s-%.*s", SPAN_ARGUMENTS(name),
                                        SPAN_ARGUMENTS(json_member(node, "version")),
                                        SPAN_ARGUMENTS(json_member(node, "hash")));
        installation_add_need(added, span_of(module));
    }
}

static struct installation *read_json(struct installations *installed, const char *text)
{
    json_auto_t *file = json_loads(text, 0, NULL);
    const json_t *nodes = json_object_get(json_object_get(file, "spec"), "nodes");
    const json_t *node = json_array_get(nodes, 0);
    struct installation *added =
        installations_add_whole(installed, json_member(node, "name"), json_member(node, "version"));
    const json_t *dependencies = json_object_get(node, "dependencies");
    for (size_t i = 0; added && i < json_array_size(dependencies) && i < NEEDS_MAX; i++) {
        const json_t *dependency = json_array_get(dependencies, i);
        if (!is_only_for_the_build(dependency))
            add_need(added, nodes, json_member(dependency, "name"));
    }
    return added;
}

static struct span unquoted(struct span value)
{
    value = pattern_trim(value);
    bool is_quoted = value.size >= 2 && (value.data[0] == '\'' || value.data[0] == '"');
    return is_quoted ? (struct span){value.data + 1, value.size - 2} : value;
}

/* Its first item is "- NAME:", and the first version after that is its own. */
static struct installation *read_yaml(struct installations *installed, struct span text)
{
    struct span name = NO_SPAN;
    while (text.size) {
        struct span line = pattern_trim(span_take_until(&text, '\n'));
        struct span key = span_take_until(&line, ':');
        if (!name.size && span_starts_with(key, SPAN("- ")))
            name = unquoted(span_equals(key, SPAN("- name")) ? line : span_skip(key, 2));
        else if (name.size && span_equals(key, SPAN("version")))
            return installations_add_whole(installed, name, unquoted(line));
    }
    return NULL;
}

void spack_read(struct installations *installed)
{
    AUTO_FREE char *json_path = installations_path(installed, ".spack/spec.json");
    AUTO_FREE char *yaml_path = installations_path(installed, ".spack/spec.yaml");
    AUTO_FREE char *json = installations_read_file(installed, json_path);
    AUTO_FREE char *yaml = json ? NULL : installations_read_file(installed, yaml_path);
    struct installation *added =
        json ? read_json(installed, json) : read_yaml(installed, span_of(yaml));
    if (added)
        added->module = format("%s/%s", added->package, added->version);
}
