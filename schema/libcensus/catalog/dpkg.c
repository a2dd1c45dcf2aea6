/* dpkg's `status`, and the list of each package's files in `info`. */
#include <string.h>

#include "schema/libcensus/catalog/sources.h"

static void read_package(struct installations *installed, const char *database, struct span fields)
{
    struct span name = header_value(fields, SPAN("Package"));
    struct span architecture = header_value(fields, SPAN("Architecture"));
    AUTO_FREE char *plain = format("%s/info/%.*s.list", database, SPAN_ARGUMENTS(name));
    AUTO_FREE char *qualified = format("%s/info/%.*s:%.*s.list", database, SPAN_ARGUMENTS(name),
                                       SPAN_ARGUMENTS(architecture));
    AUTO_FREE char *list =
        installations_read_file(installed, access(qualified, F_OK) == 0 ? qualified : plain);
    struct installation *added =
        list ? installations_add(installed, name, header_value(fields, SPAN("Version"))) : NULL;
    if (!added)
        return;
    struct span source = header_value(fields, SPAN("Source"));
    added->project = span_to_string(span_take_until(&source, ' '));
    for (struct span rest = span_of(list); rest.size;)
        installations_add_system_file(installed, span_take_until(&rest, '\n'));
}

void dpkg_read(struct installations *installed)
{
    const char *other = strcmp(installed->folder, "/") == 0 ? getenv("DPKG_ADMINDIR") : NULL;
    AUTO_FREE char *database = installations_path(installed, other ? other : "var/lib/dpkg");
    AUTO_FREE char *path = format("%s/status", database);
    AUTO_FREE char *status = installations_read_file(installed, path);
    for (const char *entry = status; entry && *entry;) {
        const char *end = strstr(entry, "\n\n");
        read_package(installed, database,
                     end ? (struct span){entry, (size_t)(end - entry)} : span_of(entry));
        entry = end ? end + 2 : NULL;
    }
}
