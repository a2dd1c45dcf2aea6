#include "schema/libcensus/catalog/installations.h"

#include <dirent.h>
#include <string.h>
#include <sys/stat.h>

#include "audit/base/pattern.h"
#include "audit/base/sys.h"
#include "linkstamp/base/path.h"

char *installations_path(const struct installations *installed, const char *name)
{
    return path_normalize(span_of(name), span_of(installed->folder));
}

char *installations_read_file(struct installations *installed, const char *path)
{
    struct stat file;
    size_t size;
    if (stat(path, &file) != 0 || !S_ISREG(file.st_mode) || file.st_size > METADATA_SIZE_MAX ||
        sys_clock(CLOCK_MONOTONIC) > installed->deadline)
        return NULL;
    installed->owner = file.st_uid;
    return read_file(path, METADATA_SIZE_MAX, &size);
}

void list_folder(const char *folder, const char *suffix, struct strings *names)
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

struct installation *installations_add(struct installations *installed, struct span package,
                                       struct span version)
{
    if (!package.size || package.size > PACKAGE_NAME_SIZE_MAX ||
        version.size > PACKAGE_NAME_SIZE_MAX)
        return NULL;
    struct installation *added = APPEND(installed->items, installed->count);
    *added = (struct installation){
        .source = installed->source,
        .package = span_to_string(package),
        .version = span_to_string(version),
        .prefix = must(strdup(installed->folder)),
        .owner = installed->owner,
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
    if (ENDS_WITH(name, ".jar") ||
        ENDS_WITH(span_head(path, path.size - name.size), "/bin/", "/sbin/"))
        return CONTENT_SCRIPT;
    return ENDS_WITH(name, ".py") ? CONTENT_IMPORT : CONTENT_NOTHING;
}

const char *content_name(enum content content)
{
    return (const char *[]){NULL, "nothing", "headers", "import", "script", "binary"}[content];
}

void installations_add_file(struct installations *installed, struct span path)
{
    if (!path.size || ENDS_WITH(path, ".pyc"))
        return;
    AUTO_FREE char *absolute = path_normalize(path, span_of(installed->folder));
    struct installation *latest = &installed->items[installed->count - 1];
    enum content content = content_by_name(span_of(absolute));
    latest->content = content > latest->content ? content : latest->content;
    *name_table_add(&installed->files, span_of(absolute)) = installed->count;
}

void installations_add_folder(struct installations *installed, struct span path)
{
    AUTO_FREE char *absolute = path_normalize(path, span_of(installed->folder));
    AUTO_FREE char *key = format("%s/", absolute);
    *name_table_add(&installed->files, span_of(key)) = installed->count;
}

void installations_add_system_file(struct installations *installed, struct span path)
{
    static const char *const never_run[] = {"doc/", "man/", "locale/", "icons/", "fonts/"};
    const struct span shared = SPAN("/usr/share/");
    for (size_t i = 0; span_starts_with(path, shared) && i < COUNT_OF(never_run); i++)
        if (span_starts_with(span_skip(path, shared.size), span_of(never_run[i])))
            return;
    *name_table_add(&installed->files, path) = installed->count;
    /* These folders are links into /usr on most systems. */
    if (span_starts_with(path, SPAN("/lib")) || span_starts_with(path, SPAN("/bin/")) ||
        span_starts_with(path, SPAN("/sbin/"))) {
        AUTO_FREE char *merged = format("/usr%.*s", SPAN_ARGUMENTS(path));
        *name_table_add(&installed->files, span_of(merged)) = installed->count;
    }
}

struct installation *installations_add_whole(struct installations *installed, struct span package,
                                             struct span version)
{
    struct installation *added = installations_add(installed, package, version);
    if (added) {
        added->owns_prefix = true;
        added->content = CONTENT_NOTHING; /* until a scan finds more */
        installations_add_folder(installed, NO_SPAN);
    }
    return added;
}

const struct installation *installations_find(const struct installations *installed,
                                              const char *path)
{
    AUTO_FREE char *key = must(strdup(path));
    const uint64_t *number = name_table_find(&installed->files, span_of(key));
    /* A Python module of one file goes by its name without suffixes, as a folder would. */
    char *suffixes = strchr(key + strlen(key) - span_basename(span_of(path)).size, '.');
    if (suffixes)
        *suffixes = '/';
    for (size_t size = strlen(key); !number && size > 1; size--)
        if (key[size - 1] == '/')
            number = name_table_find(&installed->files, (struct span){key, size});
    return number ? &installed->items[*number - 1] : NULL;
}

void installations_release(struct installations *installed)
{
    for (size_t i = 0; i < installed->count; i++)
        installation_release(&installed->items[i]);
    free(installed->items);
    name_table_release(&installed->files);
}

void installation_add_need(struct installation *installation, struct span name)
{
    AUTO_FREE char *before = installation->needs;
    installation->needs =
        format("%s%s%.*s", before ? before : "", before ? " " : "", SPAN_ARGUMENTS(name));
}

struct installation installation_copy(const struct installation *installation)
{
    struct installation copy = *installation;
    char **texts[] = {&copy.package, &copy.version, &copy.prefix,
                      &copy.project, &copy.module,  &copy.needs};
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
    free(installation->needs);
}
