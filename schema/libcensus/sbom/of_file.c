#include <string.h>

#include "audit/record/reader.h"
#include "linkstamp/base/path.h"
#include "linkstamp/base/text.h"
#include "linkstamp/elf/archive.h"
#include "linkstamp/elf/stamp.h"
#include "linkstamp/signatures/embedded.h"
#include "schema/libcensus/catalog/loader.h"
#include "schema/libcensus/catalog/package_lookup.h"
#include "schema/libcensus/sbom/gather.h"

#define DOUBT_VARIABLE "which file is loaded may depend on LD_LIBRARY_PATH"

struct gathering {
    struct bill *bill;
    struct package_lookup lookup;
    struct loader loader;
    struct embedded_search embedded;
};

static void gathering_release(struct gathering *gathering)
{
    package_lookup_release(&gathering->lookup);
    loader_release(&gathering->loader);
    embedded_search_release(&gathering->embedded);
}

bool file_has_id(const char *path, const char *hexadecimal)
{
    AUTO(archive_close) struct archive archive = {0};
    AUTO(binary_close) struct binary binary = BINARY_CLOSED;
    struct error ignored;
    AUTO_FREE char *id = NULL;
    if (archive_open(&archive, path, &ignored)) {
        uint64_t content = archive_content_id(&archive);
        id = text_hexadecimal(BYTES_OF(content));
    } else if (binary_open(&binary, path, ELF_C_READ, &ignored)) {
        id = text_hexadecimal(binary_identity(&binary).build_id);
    }
    return id && *id && strcmp(id, hexadecimal) == 0;
}

static char *copy_of(const char *text)
{
    return text ? must(strdup(text)) : NULL;
}

/* Of a file that has changed since it was used, only a prefix of its own still tells the version.
 */
static void describe(struct gathering *gathering, struct part *part, bool is_same)
{
    struct stat status;
    bool exists = stat(part->path, &status) == 0;
    AUTO(claims_release)
    struct claims claims =
        package_lookup_find(&gathering->lookup, part->path, exists ? &status : NULL,
                            is_same ? FILE_SAME : FILE_REPLACED);
    if (claims.count) {
        part->package = copy_of(claims.items[0].package);
        part->version = copy_of(claims.items[0].version);
        part->source = copy_of(claims.items[0].source);
    }
    if (is_same)
        part_hash(part);
    else
        part->doubt = "the file has changed or gone since the link, so it has no hash";
}

/* A stamp names what lay near its output from there. */
static char *stamped_path(const struct part *holder, struct span field)
{
    AUTO_FREE char *directory = path_directory(holder->path);
    return path_normalize(field_find(field, FIELD_PATH), span_of(directory));
}

static void add_archive(struct gathering *gathering, const struct part *holder, struct span field)
{
    AUTO_FREE char *path = stamped_path(holder, field);
    AUTO_FREE char *id = text_hexadecimal(field_find(field, FIELD_CONTENT_ID));
    AUTO_FREE char *key = format("%s %s", id, path);
    bool is_new;
    struct part *part = bill_part(gathering->bill, span_of(key), &is_new);
    if (is_new) {
        part->path = path_resolve(path);
        part->is_static = true;
        describe(gathering, part, file_has_id(part->path, id));
        struct span evidence = field_find(field, FIELD_EVIDENCE);
        if (span_equals(evidence, SPAN(EVIDENCE_INFERRED)))
            part->doubt = DOUBT_INFERRED;
        if (span_equals(evidence, SPAN(EVIDENCE_UNCONFIRMED)))
            part->doubt = "the linker took it, and may have dropped it again";
    }
    bill_join(gathering->bill, holder->number, part);
}

static void add_embedded(struct bill *bill, size_t holder, const struct embedded *library)
{
    struct digest key = DIGEST(library->package, span_of(library->version));
    bool is_new;
    struct part *part = bill_part(bill, BYTES_OF(key), &is_new);
    if (is_new)
        *part = (struct part){.number = part->number,
                              .path = format("%.*s.a", SPAN_ARGUMENTS(library->stem)),
                              .package = span_to_string(library->package),
                              .version = copy_of(library->version),
                              .is_static = true,
                              .doubt = DOUBT_INFERRED};
    bill_join(bill, holder, part);
}

/* Adds the binary and what is inside it. `linked` gets the paths of the shared libraries of its
 * link. */
static struct part *add_binary(struct gathering *gathering, const char *path,
                               struct strings *linked, struct error *error)
{
    AUTO(binary_close) struct binary binary = BINARY_CLOSED;
    AUTO_FREE char *provenance = NULL;
    size_t size = 0;
    if (!binary_open(&binary, path, ELF_C_READ_MMAP, error) ||
        !stamp_read(&binary, &provenance, &size, error))
        return NULL;
    AUTO_FREE char *real = path_resolve(path);
    bool is_new;
    struct part *part = bill_part(gathering->bill, span_of(real), &is_new);
    if (!is_new)
        return part;
    part->path = TAKE(real);
    part->is_program = part->number == 1 && strcmp(binary_kind(&binary), "shared") != 0;
    struct span build_id = binary_identity(&binary).build_id;
    part->build_id = build_id.size ? text_hexadecimal(build_id) : NULL;
    describe(gathering, part, true);

    const struct span fields = {provenance, provenance ? size : 0};
    AUTO(strings_release) struct strings archives = {0};
    for (struct span rest = fields, field; field_next_tagged(&rest, FIELD_ARCHIVE, &field);) {
        add_archive(gathering, part, field);
        strings_add(&archives, field_find(field, FIELD_PATH));
    }
    for (struct span rest = fields, field; field_next_tagged(&rest, FIELD_NEEDED, &field);) {
        AUTO_FREE char *library = stamped_path(part, field);
        strings_add(linked, span_of(library));
    }
    embedded_find(&gathering->embedded, &binary, &archives);
    for (size_t i = 0; i < gathering->embedded.count; i++)
        add_embedded(gathering->bill, part->number, &gathering->embedded.found[i]);
    return part;
}

static struct part *add_library(struct gathering *gathering, const char *path,
                                struct strings *linked)
{
    struct error error;
    struct part *part = add_binary(gathering, path, linked, &error);
    if (part)
        bill_join(gathering->bill, 1, part);
    else
        print_warning("%s", error.text);
    return part;
}

static bool has_soname(const char *path, const char *name)
{
    AUTO(binary_close) struct binary binary = BINARY_CLOSED;
    AUTO(strings_release) struct strings names = {0};
    struct error ignored;
    if (!binary_open(&binary, path, ELF_C_READ, &ignored))
        return false;
    binary_dynamic_strings(&binary, DT_SONAME, &names);
    strings_add(&names, span_basename(span_of(path)));
    return strings_contain(&names, name);
}

/* The loader finds it only through a variable, as a module sets one. Returns a path, or NULL. */
static char *find_missing(const char *name, const struct strings *linked)
{
    for (struct span rest = span_of(getenv("LD_LIBRARY_PATH")); rest.size;) {
        struct span directory = span_take_until(&rest, ':');
        AUTO_FREE char *path = format("%.*s/%s", SPAN_ARGUMENTS(directory), name);
        if (directory.size && has_soname(path, name))
            return TAKE(path);
    }
    for (size_t i = 0; i < linked->count; i++)
        if (has_soname(linked->items[i], name))
            return must(strdup(linked->items[i]));
    return NULL;
}

/* Whether that variable leads to another file of its name. */
static bool has_rival(const char *path)
{
    AUTO_FREE char *rival = find_missing(basename(path), &(struct strings){0});
    AUTO_FREE char *one = path_resolve(path);
    AUTO_FREE char *other = path_resolve(rival ? rival : path);
    return strcmp(one, other) != 0;
}

static void add_unfound(struct bill *bill, const char *name)
{
    bool is_new;
    struct part *part = bill_part(bill, span_of(name), &is_new);
    if (is_new) {
        part->path = must(strdup(name));
        part->doubt = "it is needed, and was not found";
    }
    bill_join(bill, 1, part);
}

/* `binaries` grows by those that the loader does not find by itself, whose needs are then added
 * too. */
static void add_needs(struct gathering *gathering, struct strings *binaries, struct strings *linked)
{
    AUTO(strings_release) struct strings sought = {0};
    for (size_t i = 0; i < binaries->count; i++) {
        AUTO(needs_release)
        struct needs needs = loader_resolve(&gathering->loader, binaries->items[i]);
        for (size_t j = 0; j < needs.count; j++) {
            AUTO_FREE char *path = span_to_string(needs.libraries[j].path);
            struct part *part = add_library(gathering, path, linked);
            if (part && has_rival(path))
                part->doubt = DOUBT_VARIABLE;
        }
        for (size_t j = 0; j < needs.missing.count; j++) {
            const char *name = needs.missing.items[j];
            if (strings_contain(&sought, name))
                continue;
            strings_add(&sought, span_of(name));
            AUTO_FREE char *path = find_missing(name, linked);
            struct part *part = path ? add_library(gathering, path, linked) : NULL;
            if (!part) {
                add_unfound(gathering->bill, name);
                continue;
            }
            part->doubt = DOUBT_VARIABLE;
            strings_add(binaries, span_of(path));
        }
    }
}

bool bill_of_file(struct bill *bill, const char *path, struct error *error)
{
    AUTO(gathering_release) struct gathering gathering = {bill, .lookup.is_patient = true};
    AUTO(strings_release) struct strings linked = {0};
    const struct part *subject = add_binary(&gathering, path, &linked, error);
    if (!subject)
        return false;
    AUTO(strings_release) struct strings binaries = {0};
    strings_add(&binaries, span_of(subject->path));
    add_needs(&gathering, &binaries, &linked);
    return true;
}
