#include "schema/libcensus/sbom/bill.h"

#include <ctype.h>
#include <sha2.h>
#include <string.h>
#include <sys/random.h>
#include <time.h>

#include "linkstamp/base/digest.h"
#include "linkstamp/base/path.h"
#include "linkstamp/base/text.h"

struct part *bill_part(struct bill *bill, struct span key, bool *is_new)
{
    struct part *part = map_get(&bill->parts, key, sizeof *part, is_new);
    if (*is_new)
        part->number = bill->parts.count;
    return part;
}

void bill_join(struct bill *bill, size_t holder, const struct part *part)
{
    const size_t key[] = {holder, part->number};
    bool is_new;
    if (holder != part->number)
        *(struct edge *)map_get(&bill->edges, BYTES_OF(key), sizeof(struct edge), &is_new) =
            (struct edge){holder, part->number, part->is_static};
}

void bill_release(struct bill *bill)
{
    for (size_t i = 0; i < bill->parts.count; i++) {
        struct part *part = bill->parts.values[i];
        char *const strings[] = {part->path,   part->package,  part->version,
                                 part->source, part->build_id, part->sha256};
        for (size_t j = 0; j < COUNT_OF(strings); j++)
            free(strings[j]);
    }
    free(bill->job);
    map_release(&bill->parts);
    map_release(&bill->edges);
}

void part_hash(struct part *part)
{
    AUTO(unmap_file) struct span bytes = NO_SPAN;
    if (map_file(part->path, &bytes))
        part->sha256 = must(SHA256Data((const uint8_t *)bytes.data, bytes.size, NULL));
}

char *part_name(const struct part *part)
{
    return text_from_bytes(part->package ? span_of(part->package)
                                         : span_basename(span_of(part->path)));
}

static void put_encoded(FILE *url, const char *text)
{
    for (const unsigned char *byte = (const unsigned char *)text; *byte; byte++)
        fprintf(url, isalnum(*byte) || strchr(".-_~:", *byte) ? "%c" : "%%%02X", *byte);
}

static const char *type_of(const char *source)
{
    static const char *const types[][2] = {
        {"dpkg", "deb"}, {"rpm", "rpm"}, {"python", "pypi"}, {"r", "cran"}, {"conda", "conda"}};
    for (size_t i = 0; source && i < COUNT_OF(types); i++)
        if (strcmp(source, types[i][0]) == 0)
            return types[i][1];
    return "generic";
}

char *part_url(const struct part *part, const struct os_release *system)
{
    if (!part->package)
        return NULL;
    const char *type = type_of(part->source);
    bool is_systems = system->id && (strcmp(type, "deb") == 0 || strcmp(type, "rpm") == 0);
    AUTO_FREE char *name = must(strdup(part->package));
    for (char *byte = name; strcmp(type, "pypi") == 0 && *byte; byte++)
        *byte = (char)(*byte == '_' ? '-' : to_lower(*byte));
    AUTO(buffer_release) struct buffer url = {0};
    fprintf(buffer_open(&url), "pkg:%s/", type);
    put_encoded(url.stream, is_systems ? system->id : "");
    fputs(is_systems ? "/" : "", url.stream);
    put_encoded(url.stream, name);
    fputs(part->version ? "@" : "", url.stream);
    put_encoded(url.stream, part->version ? part->version : "");
    if (is_systems && system->version) {
        AUTO_FREE char *distribution = format("%s-%s", system->id, system->version);
        fputs("?distro=", url.stream);
        put_encoded(url.stream, distribution);
    }
    return buffer_take(&url);
}

struct heading heading_make(void)
{
    struct heading heading = {.system = os_release_read()};
    time_t now = time(NULL);
    strftime(heading.time, sizeof heading.time, "%FT%TZ", gmtime(&now));
    unsigned char bytes[16] = {0};
    if (getrandom(bytes, sizeof bytes, 0) < 0)
        print_warning("the document's id is not unique: %m");
    bytes[6] = (bytes[6] & 0x0f) | 0x40; /* RFC 9562's version 4 */
    bytes[8] = (bytes[8] & 0x3f) | 0x80;
    AUTO_FREE char *digits = text_hexadecimal(BYTES_OF(bytes));
    snprintf(heading.uuid, sizeof heading.uuid, "%.8s-%.4s-%.4s-%.4s-%.12s", digits, digits + 8,
             digits + 12, digits + 16, digits + 20);
    return heading;
}

void heading_release(struct heading *heading)
{
    os_release_release(&heading->system);
}
