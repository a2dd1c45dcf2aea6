#include "schema/libcensus/catalog/shelf.h"

#include <dirent.h>
#include <string.h>
#include <sys/stat.h>

#include "audit/base/pattern.h"
#include "audit/base/sys.h"
#include "linkstamp/base/path.h"

char *shelf_path(const struct shelf *shelf, const char *name)
{
    return path_normalize(span_of(name), span_of(shelf->folder));
}

char *shelf_read(struct shelf *shelf, const char *path)
{
    struct stat file;
    size_t size;
    if (stat(path, &file) != 0 || !S_ISREG(file.st_mode) || file.st_size > METADATA_SIZE_MAX ||
        sys_clock(CLOCK_MONOTONIC) > shelf->deadline)
        return NULL;
    shelf->owner = file.st_uid;
    return read_file(path, METADATA_SIZE_MAX, &size);
}

void shelf_list(const char *folder, const char *suffix, struct strings *names)
{
    DIR *listing = opendir(folder);
    if (!listing)
        return;
    for (const struct dirent *entry; (entry = readdir(listing));)
        if (span_ends_with(span_of(entry->d_name), span_of(suffix)))
            strings_add(names, span_of(entry->d_name));
    closedir(listing);
    strings_sort_unique(names);
}

struct span header_value(struct span text, struct span key)
{
    while (text.size && text.data[0] != '\n') {
        struct span line = span_take_until(&text, '\n');
        if (span_equals(span_take_until(&line, ':'), key))
            return pattern_trim(line);
    }
    return NO_SPAN;
}

struct installation *shelf_add(struct shelf *shelf, struct span package, struct span version)
{
    if (!package.size || package.size > PACKAGE_NAME_SIZE_MAX ||
        version.size > PACKAGE_NAME_SIZE_MAX)
        return NULL;
    struct installation *added = APPEND(shelf->items, shelf->count);
    *added = (struct installation){
        .source = shelf->source,
        .package = span_to_string(package),
        .version = span_to_string(version),
        .prefix = must(strdup(shelf->folder)),
        .owner = shelf->owner,
    };
    return added;
}

static bool ends_with_any(struct span path, const char *const *suffixes)
{
    while (*suffixes && !span_ends_with(path, span_of(*suffixes)))
        suffixes++;
    return *suffixes != NULL;
}

#define ENDS_WITH(path, ...) ends_with_any(path, (const char *const[]){__VA_ARGS__, NULL})

enum content content_by_name(struct span path)
{
    struct span name = span_basename(path);
    if (ENDS_WITH(name, ".h", ".hh", ".hpp", ".hxx", ".cuh", ".mod"))
        return CONTENT_HEADERS;
    if (ENDS_WITH(name, ".so", ".a") || span_contains(name, SPAN(".so.")))
        return CONTENT_BINARY;
    if (ENDS_WITH(span_head(path, path.size - name.size), "/bin/", "/sbin/"))
        return CONTENT_SCRIPT;
    return ENDS_WITH(name, ".py") ? CONTENT_IMPORT : CONTENT_NOTHING;
}

const char *content_name(enum content content)
{
    return (const char *[]){NULL, "nothing", "headers", "import", "script", "binary"}[content];
}

void shelf_add_file(struct shelf *shelf, struct span path)
{
    if (!path.size || ENDS_WITH(path, ".pyc"))
        return;
    AUTO_FREE char *absolute = path_normalize(path, span_of(shelf->folder));
    struct installation *latest = &shelf->items[shelf->count - 1];
    enum content content = content_by_name(span_of(absolute));
    latest->content = content > latest->content ? content : latest->content;
    *name_table_add(&shelf->files, span_of(absolute)) = shelf->count;
}

void shelf_add_folder(struct shelf *shelf, struct span path)
{
    AUTO_FREE char *absolute = path_normalize(path, span_of(shelf->folder));
    AUTO_FREE char *key = format("%s/", absolute);
    *name_table_add(&shelf->files, span_of(key)) = shelf->count;
}

void shelf_add_system_file(struct shelf *shelf, struct span path)
{
    static const char *const never_run[] = {"doc/", "man/", "locale/", "icons/", "fonts/"};
    const struct span shared = SPAN("/usr/share/");
    for (size_t i = 0; span_starts_with(path, shared) && i < COUNT_OF(never_run); i++)
        if (span_starts_with(span_skip(path, shared.size), span_of(never_run[i])))
            return;
    *name_table_add(&shelf->files, path) = shelf->count;
    /* These folders are links into /usr on most systems. */
    if (span_starts_with(path, SPAN("/lib")) || span_starts_with(path, SPAN("/bin/")) ||
        span_starts_with(path, SPAN("/sbin/"))) {
        AUTO_FREE char *merged = format("/usr%.*s", SPAN_ARGUMENTS(path));
        *name_table_add(&shelf->files, span_of(merged)) = shelf->count;
    }
}

struct installation *shelf_add_whole(struct shelf *shelf, struct span package, struct span version)
{
    struct installation *added = shelf_add(shelf, package, version);
    if (added) {
        added->owns_prefix = true;
        added->content = CONTENT_NOTHING; /* until a scan finds more */
        shelf_add_folder(shelf, NO_SPAN);
    }
    return added;
}

const struct installation *shelf_find(const struct shelf *shelf, const char *path)
{
    AUTO_FREE char *key = must(strdup(path));
    const uint64_t *number = name_table_find(&shelf->files, span_of(key));
    /* A Python module of one file goes by its name without suffixes, as a folder would. */
    char *suffixes = strchr(key + strlen(key) - span_basename(span_of(path)).size, '.');
    if (suffixes)
        *suffixes = '/';
    for (size_t size = strlen(key); !number && size > 1; size--)
        if (key[size - 1] == '/')
            number = name_table_find(&shelf->files, (struct span){key, size});
    return number ? &shelf->items[*number - 1] : NULL;
}

void shelf_release(struct shelf *shelf)
{
    for (size_t i = 0; i < shelf->count; i++)
        installation_release(&shelf->items[i]);
    free(shelf->items);
    name_table_release(&shelf->files);
}

struct installation installation_copy(const struct installation *installation)
{
    struct installation copy = *installation;
    char **texts[] = {&copy.package, &copy.version, &copy.prefix, &copy.project, &copy.module};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        *texts[i] = *texts[i] ? must(strdup(*texts[i])) : NULL;
    return copy;
}

void installation_release(struct installation *installation)
{
    free(installation->package);
    free(installation->version);
    free(installation->prefix);
    free(installation->project);
    free(installation->module);
}
