/* The format of rpm's database varies, so rpm itself is asked, once for all packages. */
#include "linkstamp/base/command.h"
#include "schema/libcensus/catalog/sources.h"

#define QUERY "@%{NAME} %{VERSION}-%{RELEASE} %{SOURCERPM}\n[%{FILENAMES}\n]"

/* Without one, rpm would create a database. */
static const char *find_database(void)
{
    static const char *const folders[] = {"/usr/lib/sysimage/rpm", "/var/lib/rpm"};
    static const char *const files[] = {"rpmdb.sqlite", "Packages", "Packages.db"};
    for (size_t i = 0; i < COUNT_OF(folders) * COUNT_OF(files); i++) {
        const char *folder = folders[i / COUNT_OF(files)];
        AUTO_FREE char *path = format("%s/%s", folder, files[i % COUNT_OF(files)]);
        if (access(path, R_OK) == 0)
            return folder;
    }
    return NULL;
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
    const char *database = find_database();
    const char *const arguments[] = {"rpm", "--dbpath", database, "-qa", "--qf", QUERY, NULL};
    AUTO_FREE char *output = NULL;
    if (!database || command_run(&(struct command){.arguments = arguments}, &output) != 0)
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
