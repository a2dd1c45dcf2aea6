/* Python's NAME-VERSION.dist-info and .egg-info, which stand beside the packages' own folders. */
#include <string.h>

#include "audit/base/pattern.h"
#include "schema/libcensus/catalog/sources.h"
#include "schema/libcensus/util/csv.h"

static char *read_part(struct installations *installed, const char *info, const char *name)
{
    AUTO_FREE char *path = format("%s/%s", info, name);
    return installations_read_file(installed, path);
}

static char *read_metadata(struct installations *installed, const char *info)
{
    char *text = read_part(installed, info, "METADATA");
    text = text ? text : read_part(installed, info, "PKG-INFO");
    return text ? text
                : installations_read_file(installed,
                                          info); /* an old .egg-info is that file itself */
}

static void add_recorded(struct installations *installed, struct span record)
{
    while (record.size) {
        AUTO(strings_release) struct strings cells = {0};
        if (csv_next_row(&record, ',', &cells) && cells.count)
            installations_add_file(installed, span_of(cells.items[0]));
    }
}

static void add_top_level(struct installations *installed, struct span names)
{
    while (names.size) {
        struct span name = pattern_trim(span_take_until(&names, '\n'));
        if (name.size && name.data[0] != '.' && name.data[0] != '/')
            installations_add_folder(installed, name);
    }
}

/* Not each of conda's packages names it as the installer. */
static bool is_condas(struct installations *installed, const struct installation *distribution,
                      const char *info)
{
    AUTO_FREE char *installer = read_part(installed, info, "INSTALLER");
    if (span_starts_with(span_of(installer), SPAN("conda")))
        return true;
    AUTO_FREE char *records = installations_path(installed, "../../../conda-meta");
    AUTO_FREE char *start = format("%s-%s-", distribution->package, distribution->version);
    AUTO(strings_release) struct strings names = {0};
    list_folder(records, ".json", &names);
    for (size_t i = 0; i < names.count; i++)
        if (strncasecmp(names.items[i], start, strlen(start)) == 0)
            return true;
    return false;
}

static void read_distribution(struct installations *installed, const char *info)
{
    AUTO_FREE char *metadata = read_metadata(installed, info);
    struct installation *added =
        installations_add(installed, header_value(span_of(metadata), SPAN("Name")),
                          header_value(span_of(metadata), SPAN("Version")));
    if (!added)
        return;
    added->is_part_of_another = is_condas(installed, added, info);
    AUTO_FREE char *record = read_part(installed, info, "RECORD");
    if (record) {
        add_recorded(installed, span_of(record));
        return;
    }
    AUTO_FREE char *top_level = read_part(installed, info, "top_level.txt");
    struct span own_name = span_basename(span_of(info));
    added->content = CONTENT_IMPORT;
    add_top_level(installed,
                  top_level ? span_of(top_level)
                            : span_head(own_name, span_index_any(own_name, '-', '.', '.', '.')));
}

void python_read(struct installations *installed)
{
    AUTO(strings_release) struct strings names = {0};
    list_folder(installed->folder, "-info", &names);
    for (size_t i = 0; i < names.count; i++) {
        struct span name = span_of(names.items[i]);
        AUTO_FREE char *info = installations_path(installed, names.items[i]);
        if (span_ends_with(name, SPAN(".dist-info")) || span_ends_with(name, SPAN(".egg-info")))
            read_distribution(installed, info);
    }
}
