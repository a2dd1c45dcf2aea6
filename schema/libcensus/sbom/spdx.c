/* A bill as SPDX 2.3. */
#include "linkstamp/base/json.h"
#include "linkstamp/base/version.h"
#include "schema/libcensus/sbom/bill.h"

#define DOCUMENT_ID "SPDXRef-DOCUMENT"

static json_t *id_of(size_t number)
{
    return must(json_sprintf("SPDXRef-part-%zu", number));
}

static json_t *package_named(size_t number, const char *name, bool is_program)
{
    return must(json_pack("{s:o, s:s, s:s, s:b, s:s}", "SPDXID", id_of(number), "name", name,
                          "downloadLocation", "NOASSERTION", "filesAnalyzed", false,
                          "primaryPackagePurpose", is_program ? "APPLICATION" : "LIBRARY"));
}

static json_t *package_of(const struct part *part, const struct heading *heading)
{
    AUTO_FREE char *name = part_name(part);
    AUTO_FREE char *url = part_url(part, &heading->system);
    json_t *package = package_named(part->number, name, part->is_program);
    json_object_set_new(package, "packageFileName", json_bytes(span_of(part->path)));
    if (part->version)
        json_object_set_new(package, "versionInfo", json_bytes(span_of(part->version)));
    if (part->sha256)
        json_object_set_new(
            package, "checksums",
            json_pack("[{s:s, s:s}]", "algorithm", "SHA256", "checksumValue", part->sha256));
    if (url)
        json_object_set_new(package, "externalRefs",
                            json_pack("[{s:s, s:s, s:s}]", "referenceCategory", "PACKAGE-MANAGER",
                                      "referenceType", "purl", "referenceLocator", url));
    if (part->build_id)
        json_object_set_new(package, "sourceInfo", json_sprintf("GNU build-id %s", part->build_id));
    if (part->doubt)
        json_object_set_new(package, "comment", json_string(part->doubt));
    return package;
}

static void relate(json_t *relationships, json_t *one, const char *type, size_t other)
{
    json_array_append_new(relationships,
                          json_pack("{s:o, s:s, s:o}", "spdxElementId", one, "relationshipType",
                                    type, "relatedSpdxElement", id_of(other)));
}

json_t *bill_as_spdx(const struct bill *bill)
{
    AUTO(heading_release) struct heading heading = heading_make();
    json_t *packages = must(json_array());
    if (bill->job)
        json_array_append_new(packages, package_named(0, bill->job, true));
    for (size_t i = 0; i < bill->parts.count; i++)
        json_array_append_new(packages, package_of(bill->parts.values[i], &heading));
    json_t *relationships = must(json_array());
    relate(relationships, json_string(DOCUMENT_ID), "DESCRIBES", bill->job ? 0 : 1);
    for (size_t i = 0; i < bill->edges.count; i++) {
        const struct edge *edge = bill->edges.values[i];
        const char *type = edge->is_static ? "STATIC_LINK" : "DYNAMIC_LINK";
        relate(relationships, id_of(edge->holder), edge->holder ? type : "DEPENDS_ON", edge->part);
    }
    return must(json_pack("{s:s, s:s, s:s, s:O, s:s+, s:{s:s, s:[s+]}, s:o, s:o}", "spdxVersion",
                          "SPDX-2.3", "dataLicense", "CC0-1.0", "SPDXID", DOCUMENT_ID, "name",
                          json_object_get(json_array_get(packages, 0), "name"), "documentNamespace",
                          "https://spdx.org/spdxdocs/libcensus-", heading.uuid, "creationInfo",
                          "created", heading.time, "creators", "Tool: libcensus-",
                          libcensus_version, "packages", packages, "relationships", relationships));
}
