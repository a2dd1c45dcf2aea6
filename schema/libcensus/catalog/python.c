/* Python's NAME-VERSION.dist-info and .egg-info, which stand beside the packages' own folders. */
#include "audit/base/pattern.h"
#include "schema/libcensus/catalog/sources.h"
#include "schema/libcensus/util/csv.h"

static char *read_part(struct shelf *shelf, const char *info, const char *name)
{
    AUTO_FREE char *path = format("%s/%s", info, name);
    return shelf_read(shelf, path);
}

static char *read_metadata(struct shelf *shelf, const char *info)
{
    char *text = read_part(shelf, info, "METADATA");
    text = text ? text : read_part(shelf, info, "PKG-INFO");
    return text ? text : shelf_read(shelf, info); /* an old .egg-info is that file itself */
}

static void add_recorded(struct shelf *shelf, struct span record)
{
    while (record.size) {
        AUTO(strings_release) struct strings cells = {0};
        if (csv_next_row(&record, ',', &cells))
            shelf_add_file(shelf, span_of(cells.items[0]));
    }
}

static void add_top_level(struct shelf *shelf, struct span names)
{
    while (names.size) {
        struct span name = pattern_trim(span_take_until(&names, '\n'));
        if (name.size && name.data[0] != '.' && name.data[0] != '/')
            shelf_add_folder(shelf, name);
    }
}

static void read_distribution(struct shelf *shelf, const char *info)
{
    AUTO_FREE char *metadata = read_metadata(shelf, info);
    struct installation *added = shelf_add(shelf, header_value(span_of(metadata), SPAN("Name")),
                                           header_value(span_of(metadata), SPAN("Version")));
    if (!added)
        return;
    AUTO_FREE char *installer = read_part(shelf, info, "INSTALLER");
    added->is_part_of_another = span_starts_with(span_of(installer), SPAN("conda"));
    AUTO_FREE char *record = read_part(shelf, info, "RECORD");
    if (record) {
        add_recorded(shelf, span_of(record));
        return;
    }
    AUTO_FREE char *top_level = read_part(shelf, info, "top_level.txt");
    struct span own_name = span_basename(span_of(info));
    added->content = CONTENT_IMPORT;
    add_top_level(shelf, top_level
                             ? span_of(top_level)
                             : span_head(own_name, span_index_any(own_name, '-', '.', '.', '.')));
}

void python_read(struct shelf *shelf)
{
    AUTO(strings_release) struct strings names = {0};
    shelf_list(shelf->folder, "-info", &names);
    for (size_t i = 0; i < names.count; i++) {
        struct span name = span_of(names.items[i]);
        AUTO_FREE char *info = shelf_path(shelf, names.items[i]);
        if (span_ends_with(name, SPAN(".dist-info")) || span_ends_with(name, SPAN(".egg-info")))
            read_distribution(shelf, info);
    }
}
