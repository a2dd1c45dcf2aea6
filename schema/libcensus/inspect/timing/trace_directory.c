#include "schema/libcensus/inspect/timing/trace_directory.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "audit/base/pattern.h"
#include "linkstamp/base/command.h"
#include "linkstamp/base/path.h"
#include "schema/libcensus/inspect/programs.h"
#include "schema/libcensus/inspect/timing/run_directory.h"

#define MARGIN_MAX (UINT64_C(10) << 30)

enum {
    MARGIN_SHARE = 10, /* of the free space: so much is left for the program's own files */
    BALLAST_MAX = 16 << 20,
    DIRECTORY_MODE = 0777,
    PRIVATE_MODE = 0700,
};

static bool holds(const char *directory, const char *name)
{
    AUTO_FREE char *path = format("%s/%s", directory, name);
    return access(path, F_OK) == 0;
}

static void add_ballast(const char *events, uint64_t size)
{
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    size = size < BALLAST_MAX ? size : BALLAST_MAX;
    AUTO_FREE char *path = format("%s/" BALLAST_FILE, events);
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, PRIVATE_MODE);
    posix_fallocate(fd, 0, (off_t)(size < limit.rlim_cur ? size : limit.rlim_cur));
}

bool trace_directory_prepare(const char *directory, const char *run_directory, json_t *plan,
                             struct error *error)
{
    AUTO_FREE char *writer = trace_writer_find(error);
    if (!writer)
        return false;
    if (holds(directory, "traces.otf2") || holds(directory, "traces.def") ||
        holds(directory, "traces"))
        return FAIL(error, "%s holds a trace already; remove that, or name another directory",
                    directory);
    AUTO_FREE char *resolved = path_resolve(directory);
    AUTO_FREE char *events = format("%s/" EVENTS_DIRECTORY, resolved);
    if (json_object_set_new(plan, "events", json_string(events)) != 0)
        return FAIL(error, "%s is not a path in UTF-8; name another directory", resolved);
    make_parents(events, DIRECTORY_MODE);
    if (mkdir(events, PRIVATE_MODE) != 0) {
        if (errno != EEXIST)
            return FAIL(error, "cannot write a trace to %s: %m", directory);
        return FAIL(error,
                    "%s holds an unfinished trace; name another directory. If its run was killed, "
                    "'libcensus trace finish' completes it",
                    directory);
    }
    AUTO_FREE char *link = format("%s/" RUN_LINK, events);
    struct statvfs disk;
    if (symlink(run_directory, link) != 0 || statvfs(events, &disk) != 0) {
        error_set(error, false, "cannot write a trace to %s: %m", directory);
        remove_tree(events);
        return false;
    }
    uint64_t margin = disk.f_bavail * disk.f_frsize / MARGIN_SHARE;
    json_object_set_new(plan, "margin",
                        json_integer((json_int_t)(margin < MARGIN_MAX ? margin : MARGIN_MAX)));
    add_ballast(events, margin);
    return true;
}

void trace_directory_abandon(const json_t *plan)
{
    if (json_object_get(plan, "events"))
        remove_tree(json_text_in(plan, "events"));
}

bool trace_directory_finish(const char *directory, char **remark, struct error *error)
{
    AUTO_FREE char *writer = trace_writer_find(error);
    if (!writer)
        return false;
    if (!holds(directory, EVENTS_DIRECTORY))
        return FAIL(error, "%s holds no unfinished trace", directory);
    AUTO_FREE char *output = NULL;
    const char *arguments[] = {writer, directory, NULL};
    int status = command_run(&(struct command){.arguments = arguments}, &output);
    struct span said = pattern_trim(span_of(output));
    if (status != 0)
        return FAIL(error, "cannot write the trace in %s: %.*s", directory,
                    SPAN_ARGUMENTS(said.size ? said : SPAN("its writer was killed")));
    *remark = span_to_string(said);
    return true;
}
