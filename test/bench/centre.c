/*
 * Writes the varied centre's records into a spool, which needs root; and its module map to stdout.
 *
 * usage: centre USERS END SPOOL >map.json
 *
 * END is in seconds since 1970.
 */
#include <err.h>
#include <unistd.h>

#include "audit/base/sys.h"
#include "linkstamp/base/memory.h"
#include "schema/libcensus/import/varied_centre.h"

/* The files of the present user, and of root. */
struct files {
    FILE *own;
    FILE *roots;
};

static FILE *open_for(uid_t uid, unsigned number)
{
    AUTO_FREE char *name = format("%u-%u.records", uid, number);
    FILE *file = fopen(name, "we");
    if (!file || fchown(fileno(file), uid, (gid_t)-1) != 0)
        err(EXIT_FAILURE, "%s", name);
    return file;
}

static void take(void *context, uid_t writer, struct span record)
{
    struct files *files = context;
    fwrite(record.data, 1, record.size, writer ? files->own : files->roots);
}

int main(int count, char **arguments)
{
    uint64_t users;
    uint64_t end;
    if (count != 4 || !span_to_number(span_of(arguments[1]), &users) ||
        !span_to_number(span_of(arguments[2]), &end) || chdir(arguments[3]) != 0)
        errx(EXIT_FAILURE, "usage: centre USERS END SPOOL >map.json");
    struct files files = {.roots = open_for(0, 0)};
    const struct varied_centre centre = {1, end * NANOSECONDS_PER_SECOND, take, &files};
    for (unsigned user = 0; user < users; user++) {
        files.own = open_for(VARIED_FIRST_UID + user, 0);
        varied_centre_make_user(&centre, user);
        if (fclose(files.own) != 0)
            err(EXIT_FAILURE, "cannot write");
    }
    varied_centre_write_map(stdout);
    return fclose(files.roots) == 0 && fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
