#include "schema/libcensus/catalog/lmod.h"

#include <string.h>
#include <sys/stat.h>

#include "audit/base/pattern.h"
#include "linkstamp/base/json.h"
#include "linkstamp/base/path.h"
#include "linkstamp/base/typed.h"
#include "schema/libcensus/catalog/modulefile.h"

/* A module may put these on a path, and yet does not own them. */
#define SYSTEM_FOLDERS                                                                           \
    SPAN("/ /usr /usr/local /opt /bin /sbin /lib /lib64 /usr/bin /usr/sbin /usr/lib /usr/lib64 " \
         "/usr/local/bin /usr/local/lib /usr/local/lib64 /lib/*-linux-gnu /usr/lib/*-linux-gnu")

enum {
    MAP_MEBIBYTES_MAX = 256
};

static bool starts_like_version(struct span part)
{
    part = span_skip(part, span_starts_with(part, SPAN("v")) || span_starts_with(part, SPAN(".")));
    return part.size && is_digit(part.data[0]);
}

/* In "bio/samtools/1.9/gcc" the package stands before the first number, else before the end. */
static void split_name(struct installation *installation, struct span name)
{
    struct span version = name;
    struct span package = span_take_until(&version, '/');
    while (!starts_like_version(version) && span_index(version, '/') < version.size)
        package = span_take_until(&version, '/');
    installation->package = span_to_string(package.size ? package : name);
    installation->version = span_to_string(version);
    installation->module = span_to_string(name);
}

static bool is_part_of_prefix(const char *folder)
{
    return pattern_list_matches(SPAN("bin sbin lib lib64"), span_basename(span_of(folder)));
}

/* Shortens the prefix until it holds this folder too. */
static void widen_prefix(struct installation *installation, const char *folder)
{
    if (!installation->prefix)
        installation->prefix =
            is_part_of_prefix(folder) ? path_directory(folder) : must(strdup(folder));
    for (size_t size; (size = strlen(installation->prefix)) > 1;) {
        if (strncmp(folder, installation->prefix, size) == 0 &&
            (!folder[size] || folder[size] == '/'))
            return;
        AUTO_FREE char *narrow = installation->prefix;
        installation->prefix = path_directory(narrow);
    }
}

/* A module needs what its file loads, and the modules that make it available in a hierarchy. */
static void read_needs(struct installation *installation, const json_t *entry)
{
    const json_t *flavors = json_object_get(entry, "flavor");
    struct span parents =
        json_array_size(flavors) == 1 ? json_span(json_array_get(flavors, 0)) : NO_SPAN;
    if (json_is_string(entry)) {
        parents = span_skip(json_span(entry), span_index(json_span(entry), '(') + 1);
        parents = span_head(parents, span_index(parents, ')'));
    }
    while (parents.size && !span_equals(parents, SPAN("default")))
        installation_add_need(installation, span_take_until(&parents, ':'));
    const char *path = json_member(entry, "moduleFn").data;
    size_t size;
    AUTO_FREE char *text = path ? read_file(path, METADATA_SIZE_MAX, &size) : NULL;
    modulefile_add_needs(installation, span_of(text));
}

static void add_entry(struct map *modules, const char *folder, const json_t *entry)
{
    /* In XALT's form it is "name/version(parents)". */
    struct span key = json_is_string(entry) ? json_span(entry) : json_member(entry, "moduleFn");
    struct span name =
        json_is_string(entry) ? span_head(key, span_index(key, '(')) : json_member(entry, "pkg");
    AUTO_FREE char *given = path_normalize(span_of(folder), NO_SPAN);
    AUTO_FREE char *real = path_resolve(given);
    if (!name.size || folder[0] != '/' || pattern_list_matches(SYSTEM_FOLDERS, span_of(real)))
        return;
    bool is_new;
    struct module *module = map_get(modules, key.size ? key : name, sizeof *module, &is_new);
    if (is_new) {
        struct stat status;
        module->installation.source = "lmod";
        module->installation.owner = stat(real, &status) == 0 ? status.st_uid : NO_OWNER;
        split_name(&module->installation, name);
        read_needs(&module->installation, entry);
    }
    widen_prefix(&module->installation, real);
    strings_add(&module->folders, span_of(real));
    if (strcmp(given, real) != 0)
        strings_add(&module->folders, span_of(given));
}

/* Spack's modules put only bin on a path, and the libraries beside it are theirs too. */
static void add_prefix(struct module *module)
{
    const struct installation *installation = &module->installation;
    bool has_usual_layout = false;
    for (size_t i = 0; i < module->folders.count; i++) {
        AUTO_FREE char *parent = path_directory(module->folders.items[i]);
        has_usual_layout |= strcmp(parent, installation->prefix) == 0 &&
                            is_part_of_prefix(module->folders.items[i]);
    }
    AUTO_FREE char *parent = path_directory(installation->prefix);
    AUTO_FREE char *above = path_directory(parent);
    const char *last_two = installation->prefix + strlen(above);
    bool has_its_name = strcasestr(last_two, installation->package) ||
                        (*installation->version && strstr(last_two, installation->version));
    if (has_usual_layout && has_its_name &&
        !pattern_list_matches(SYSTEM_FOLDERS, span_of(installation->prefix)))
        strings_add(&module->folders, span_of(installation->prefix));
}

bool lmod_read(const char *path, struct map *modules, struct error *error)
{
    const char *way_out = "write one with: $LMOD_DIR/spider -o jsonReverseMapT $MODULEPATH";
    size_t size;
    AUTO_FREE char *text = typed_bytes_read(path, MAP_MEBIBYTES_MAX, &size, error);
    if (!text)
        return false;
    json_error_t mistake;
    json_auto_t *file = json_loadb(text, size, 0, &mistake);
    if (!file)
        return FAIL(error, "%s:%d: this is not JSON (%s); %s", path, mistake.line, mistake.text,
                    way_out);
    json_t *folders = json_object_get(file, "reverseMapT");
    if (!folders)
        return FAIL(error, "%s has no reverseMapT; %s", path, way_out);
    for (void *at = json_object_iter(folders); at; at = json_object_iter_next(folders, at))
        add_entry(modules, json_object_iter_key(at), json_object_iter_value(at));
    if (!modules->count)
        return FAIL(error, "%s names no module's folder; %s", path, way_out);
    for (size_t i = 0; i < modules->count; i++)
        add_prefix(modules->values[i]);
    return true;
}

void modules_release(struct map *modules)
{
    for (size_t i = 0; i < modules->count; i++) {
        struct module *module = modules->values[i];
        installation_release(&module->installation);
        strings_release(&module->folders);
    }
    map_release(modules);
}
