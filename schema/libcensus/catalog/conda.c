/* conda-meta/NAME-VERSION-BUILD.json lists a package's files in the prefix that all share. */
#include "linkstamp/base/json.h"
#include "linkstamp/base/path.h"
#include "schema/libcensus/catalog/sources.h"

/* The latest directory of Python's in a list of files, and where that really is. */
struct python_directory {
    char *listed;
    char *real;
};

static void python_directory_release(struct python_directory *directory)
{
    free(directory->listed);
    free(directory->real);
}

/* A list may name files by the link lib/python3.1, which leads to lib/python3.11. */
static void add_file(struct installations *installed, struct span path,
                     struct python_directory *directory)
{
    if (!span_starts_with(path, SPAN("lib/python"))) {
        installations_add_file(installed, path);
        return;
    }
    size_t lib_size = SPAN("lib/").size;
    struct span listed = span_head(path, lib_size + span_index(span_skip(path, lib_size), '/'));
    if (!span_equals(listed, span_of(directory->listed))) {
        python_directory_release(directory);
        directory->listed = span_to_string(listed);
        AUTO_FREE char *absolute = installations_path(installed, directory->listed);
        directory->real = path_resolve(absolute);
    }
    AUTO_FREE char *real =
        format("%s%.*s", directory->real, SPAN_ARGUMENTS(span_skip(path, listed.size)));
    installations_add_file(installed, span_of(real));
}

static void read_package(struct installations *installed, const char *path)
{
    AUTO_FREE char *text = installations_read_file(installed, path);
    json_auto_t *package = text ? json_loads(text, 0, NULL) : NULL;
    struct installation *added =
        installations_add(installed, json_member(package, "name"), json_member(package, "version"));
    if (!added)
        return;
    added->content = CONTENT_NOTHING;
    const json_t *needs = json_object_get(package, "depends");
    for (size_t i = 0; i < json_array_size(needs) && i < NEEDS_MAX; i++) {
        struct span need = json_span(json_array_get(needs, i)); /* a name, and then versions */
        installation_add_need(added, span_head(need, span_index_any(need, ' ', '<', '>', '=')));
    }
    AUTO(python_directory_release) struct python_directory directory = {NULL, NULL};
    const json_t *files = json_object_get(package, "files");
    for (size_t i = 0; i < json_array_size(files); i++)
        add_file(installed, json_span(json_array_get(files, i)), &directory);
}

void conda_read(struct installations *installed)
{
    AUTO_FREE char *folder = installations_path(installed, "conda-meta");
    AUTO(strings_release) struct strings names = {0};
    list_folder(folder, ".json", &names);
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *path = format("%s/%s", folder, names.items[i]);
        read_package(installed, path);
    }
}
