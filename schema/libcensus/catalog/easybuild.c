/* EasyBuild keeps easybuild/NAME-VERSION.eb in each prefix. The version includes the toolchain. */
#include <string.h>

#include "schema/libcensus/catalog/modulefile.h"
#include "schema/libcensus/catalog/sources.h"

/* Names hold hyphens, so the folders above tell where one ends; failing that, a digit does. */
static size_t name_size(struct span prefix, struct span recipe)
{
    struct span version = span_basename(prefix);
    struct span parent = span_basename(span_head(prefix, prefix.size - version.size - 1));
    if (span_starts_with(recipe, parent) &&
        span_starts_with(span_skip(recipe, parent.size), SPAN("-")))
        return parent.size;
    size_t size = 0;
    while (size + 1 < recipe.size && !(recipe.data[size] == '-' && is_digit(recipe.data[size + 1])))
        size++;
    return size + 1 < recipe.size ? size : 0;
}

/* The module files stand beside the directory "software", unless the site has moved them. */
static void read_needs(struct installations *installed, struct installation *added)
{
    static const char *const suffixes[] = {".lua", ""};
    for (size_t i = 0; i < COUNT_OF(suffixes) && !added->needs; i++) {
        AUTO_FREE char *name = format("../../../modules/all/%s%s", added->module, suffixes[i]);
        AUTO_FREE char *path = installations_path(installed, name);
        AUTO_FREE char *text = installations_read_file(installed, path);
        modulefile_add_needs(added, span_of(text));
    }
}

void easybuild_read(struct installations *installed)
{
    AUTO_FREE char *folder = installations_path(installed, "easybuild");
    AUTO(strings_release) struct strings names = {0};
    list_folder(folder, ".eb", &names);
    if (names.count != 1)
        return;
    struct span prefix = span_of(installed->folder);
    struct span recipe = {names.items[0], strlen(names.items[0]) - SPAN(".eb").size};
    struct span name = span_head(recipe, name_size(prefix, recipe));
    struct span version = span_skip(recipe, name.size + 1);
    /* A user's own folder of recipes is no installation. */
    struct span own_name = span_basename(prefix);
    bool is_prefix = span_starts_with(version, own_name) || span_equals(recipe, own_name);
    struct installation *added =
        is_prefix ? installations_add_whole(installed, name, version) : NULL;
    if (!added)
        return;
    added->module = format("%s/%s", added->package, added->version);
    read_needs(installed, added);
}
