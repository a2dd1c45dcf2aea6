/* A bill as CycloneDX 1.5. */
#include "linkstamp/base/json.h"
#include "linkstamp/base/version.h"
#include "schema/libcensus/sbom/bill.h"

static json_t *reference_to(size_t number)
{
    return must(json_sprintf("part-%zu", number));
}

static void add_property(json_t *properties, const char *name, const char *value)
{
    if (value)
        json_array_append_new(
            properties, json_pack("{s:s, s:o}", "name", name, "value", json_bytes(span_of(value))));
}

static json_t *component_of(const struct part *part, const struct heading *heading)
{
    AUTO_FREE char *name = part_name(part);
    AUTO_FREE char *url = part_url(part, &heading->system);
    json_t *properties = must(json_array());
    add_property(properties, "libcensus:path", part->path);
    add_property(properties, "libcensus:linkage",
                 part->is_program  ? NULL
                 : part->is_static ? "static"
                                   : "dynamic");
    add_property(properties, "libcensus:build-id", part->build_id);
    add_property(properties, "libcensus:doubt", part->doubt);
    json_t *hashes =
        part->sha256 ? json_pack("[{s:s, s:s}]", "alg", "SHA-256", "content", part->sha256) : NULL;
    return must(json_pack("{s:o, s:s, s:s, s:o*, s:s*, s:o*, s:o}", "bom-ref",
                          reference_to(part->number), "type",
                          part->is_program ? "application" : "library", "name", name, "version",
                          part->version ? json_bytes(span_of(part->version)) : NULL, "purl", url,
                          "hashes", hashes, "properties", properties));
}

static json_t *dependencies_of(const struct bill *bill)
{
    json_t *all = must(json_array());
    for (size_t number = 0; number <= bill->parts.count; number++)
        json_array_append_new(all,
                              json_pack("{s:o, s:[]}", "ref", reference_to(number), "dependsOn"));
    for (size_t i = 0; i < bill->edges.count; i++) {
        const struct edge *edge = bill->edges.values[i];
        json_array_append_new(json_object_get(json_array_get(all, edge->holder), "dependsOn"),
                              reference_to(edge->part));
    }
    if (!bill->job)
        json_array_remove(all, 0);
    return all;
}

json_t *bill_as_cyclonedx(const struct bill *bill)
{
    AUTO(heading_release) struct heading heading = heading_make();
    json_t *subject = bill->job ? json_pack("{s:o, s:s, s:s}", "bom-ref", reference_to(0), "type",
                                            "application", "name", bill->job)
                                : component_of(bill->parts.values[0], &heading);
    json_t *components = must(json_array());
    for (size_t i = bill->job ? 0 : 1; i < bill->parts.count; i++)
        json_array_append_new(components, component_of(bill->parts.values[i], &heading));
    json_t *metadata = json_pack("{s:s, s:{s:[{s:s, s:s, s:s}]}, s:o}", "timestamp", heading.time,
                                 "tools", "components", "type", "application", "name", "libcensus",
                                 "version", libcensus_version, "component", subject);
    return must(json_pack("{s:s, s:s, s:s+, s:i, s:o, s:o, s:o}", "bomFormat", "CycloneDX",
                          "specVersion", "1.5", "serialNumber", "urn:uuid:", heading.uuid,
                          "version", 1, "metadata", metadata, "components", components,
                          "dependencies", dependencies_of(bill)));
}
