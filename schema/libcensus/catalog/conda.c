/* conda-meta/NAME-VERSION-BUILD.json lists a package's files in the prefix that all share. */
#include "linkstamp/base/json.h"
#include "schema/libcensus/catalog/sources.h"

static void read_package(struct installations *installed, const char *path)
{
    AUTO_FREE char *text = installations_read_file(installed, path);
    json_auto_t *package = text ? json_loads(text, 0, NULL) : NULL;
    struct installation *added =
        installations_add(installed, json_member(package, "name"), json_member(package, "version"));
    if (!added)
        return;
    added->content = CONTENT_NOTHING;
    const json_t *files = json_object_get(package, "files");
    for (size_t i = 0; i < json_array_size(files); i++)
        installations_add_file(installed, json_span(json_array_get(files, i)));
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
