/* Spack keeps .spack/spec.json in each prefix; up to 0.16 it was spec.yaml. */
#include "audit/base/pattern.h"
#include "linkstamp/base/json.h"
#include "schema/libcensus/catalog/sources.h"

static struct installation *read_json(struct installations *installed, const char *text)
{
    json_auto_t *file = json_loads(text, 0, NULL);
    const json_t *node = json_array_get(json_object_get(json_object_get(file, "spec"), "nodes"), 0);
    return installations_add_whole(installed, json_member(node, "name"),
                                   json_member(node, "version"));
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
