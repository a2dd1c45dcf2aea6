#include "schema/libcensus/catalog/lmod.h"

#include <string.h>
#include <sys/stat.h>

#include "audit/base/pattern.h"
#include "linkstamp/base/json.h"
#include "linkstamp/base/path.h"
#include "linkstamp/base/typed.h"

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

/* Shortens the prefix until it holds this folder too. */
static void widen_prefix(struct installation *installation, const char *folder)
{
    if (!installation->prefix) {
        bool is_part =
            pattern_list_matches(SPAN("bin sbin lib lib64"), span_basename(span_of(folder)));
        installation->prefix = is_part ? path_directory(folder) : must(strdup(folder));
    }
    for (size_t size; (size = strlen(installation->prefix)) > 1;) {
        if (strncmp(folder, installation->prefix, size) == 0 &&
            (!folder[size] || folder[size] == '/'))
            return;
        AUTO_FREE char *narrow = installation->prefix;
        installation->prefix = path_directory(narrow);
    }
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
    }
    widen_prefix(&module->installation, real);
    strings_add(&module->folders, span_of(real));
    if (strcmp(given, real) != 0)
        strings_add(&module->folders, span_of(given));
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
