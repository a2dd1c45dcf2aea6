/* An R package is a folder with a DESCRIPTION, to which installing adds the line "Built". */
#include "schema/libcensus/catalog/sources.h"

void r_read(struct installations *installed)
{
    AUTO_FREE char *path = installations_path(installed, "DESCRIPTION");
    AUTO_FREE char *text = installations_read_file(installed, path);
    struct span fields = span_of(text);
    if (!header_value(fields, SPAN("Built")).size)
        return;
    struct installation *added = installations_add_whole(
        installed, header_value(fields, SPAN("Package")), header_value(fields, SPAN("Version")));
    if (added) {
        added->content = CONTENT_IMPORT;
        added->owns_prefix = false; /* the next version takes the same folder */
        added->is_part_of_another =
            span_equals(header_value(fields, SPAN("Priority")), SPAN("base"));
    }
}
