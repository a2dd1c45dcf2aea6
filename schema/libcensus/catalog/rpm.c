/* The format of rpm's database varies, so rpm itself is asked, once for all packages. */
#include <string.h>

#include "linkstamp/base/command.h"
#include "schema/libcensus/catalog/sources.h"

#define QUERY "@%{NAME} %{VERSION}-%{RELEASE} %{SOURCERPM}\n[%{FILENAMES}\n]"

enum {
    SECONDS_MAX = 10
};

/* Without one, rpm would create a database. */
static char *find_database(const struct installations *installed)
{
    static const char *const folders[] = {"usr/lib/sysimage/rpm", "var/lib/rpm"};
    static const char *const files[] = {"rpmdb.sqlite", "Packages", "Packages.db"};
    for (size_t i = 0; i < COUNT_OF(folders) * COUNT_OF(files); i++) {
        AUTO_FREE char *folder = installations_path(installed, folders[i / COUNT_OF(files)]);
        AUTO_FREE char *path = format("%s/%s", folder, files[i % COUNT_OF(files)]);
        if (!strchr(folder, '%') && access(path, R_OK) == 0) /* rpm would expand a macro */
            return TAKE(folder);
    }
    return NULL;
}

/* An image's database is a user's, and must not hold the collector up. */
static bool limit_time(const void *context)
{
    (void)context;
    alarm(SECONDS_MAX);
    return true;
}

/* NAME-VERSION-RELEASE.src.rpm without all but its name. */
static struct span source_name(struct span file)
{
    for (int hyphens = 0; hyphens < 2 && file.size;)
        hyphens += file.data[--file.size] == '-';
    return file;
}

void rpm_read(struct installations *installed)
{
    AUTO_FREE char *database = find_database(installed);
    const char *const arguments[] = {"rpm", "--dbpath", database, "-qa", "--qf", QUERY, NULL};
    bool is_images = strcmp(installed->folder, "/") != 0;
    const struct command command = {.arguments = arguments,
                                    .prepare = is_images ? limit_time : NULL};
    AUTO_FREE char *output = NULL;
    if (!database || command_run(&command, &output) != 0)
        return;
    struct installation *latest = NULL;
    for (struct span rest = span_of(output); rest.size;) {
        struct span line = span_take_until(&rest, '\n');
        if (latest && span_starts_with(line, SPAN("/")))
            installations_add_system_file(installed, line);
        if (!span_starts_with(line, SPAN("@")))
            continue;
        struct span name = span_skip(span_take_until(&line, ' '), 1);
        latest = installations_add(installed, name, span_take_until(&line, ' '));
        if (latest)
            latest->project = span_to_string(source_name(line));
    }
}
