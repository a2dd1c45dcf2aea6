/*
 * Writes the varied centre's records, which needs root; and its module map to stdout.
 *
 * usage: centre USERS END DIRECTORY >map.json
 *
 * END is in seconds since 1970. The records go to DIRECTORY/spool. Those of the last day go to
 * DIRECTORY/nodes/UID instead, each of which stands for the spool of a node with that user's job.
 */
#include <err.h>
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "audit/base/sys.h"
#include "linkstamp/base/memory.h"
#include "schema/libcensus/import/varied_centre.h"
#include "schema/libcensus/spool/event.h"

struct output {
    uint64_t last_day; /* when it begins */
    uid_t uid;         /* of the present user */
    FILE *own;
    FILE *roots;
};

static FILE *open_for(const char *spool, uid_t writer)
{
    AUTO_FREE char *name = format("%s/%u-0.records", spool, writer);
    if (mkdir(spool, 0755) != 0 && errno != EEXIST)
        err(EXIT_FAILURE, "%s", spool);
    FILE *file = fopen(name, "ae");
    if (!file || fchown(fileno(file), writer, (gid_t)-1) != 0)
        err(EXIT_FAILURE, "%s", name);
    return file;
}

static void finish(FILE *file)
{
    if (fclose(file) != 0)
        err(EXIT_FAILURE, "cannot write");
}

static void take(void *context, uid_t writer, uint64_t time, struct span record)
{
    struct output *output = context;
    if (time < output->last_day) {
        fwrite(record.data, 1, record.size, writer ? output->own : output->roots);
        return;
    }
    AUTO_FREE char *spool = format("nodes/%u", output->uid);
    FILE *file = open_for(spool, writer);
    fwrite(record.data, 1, record.size, file);
    finish(file);
}

int main(int count, char **arguments)
{
    uint64_t users;
    uint64_t end;
    if (count != 4 || !span_to_number(span_of(arguments[1]), &users) ||
        !span_to_number(span_of(arguments[2]), &end) || chdir(arguments[3]) != 0)
        errx(EXIT_FAILURE, "usage: centre USERS END DIRECTORY >map.json");
    if (mkdir("nodes", 0755) != 0)
        err(EXIT_FAILURE, "nodes");
    end *= NANOSECONDS_PER_SECOND;
    struct output output = {.last_day = end - NANOSECONDS_PER_DAY, .roots = open_for("spool", 0)};
    const struct varied_centre centre = {1, end, take, &output};
    for (unsigned user = 0; user < users; user++) {
        output.uid = VARIED_FIRST_UID + user;
        output.own = open_for("spool", output.uid);
        varied_centre_make_user(&centre, user);
        finish(output.own);
    }
    finish(output.roots);
    varied_centre_write_map(stdout);
    finish(stdout);
    return EXIT_SUCCESS;
}
