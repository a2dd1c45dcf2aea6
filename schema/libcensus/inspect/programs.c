#include "schema/libcensus/inspect/programs.h"

#include "audit/record/stack_request.h"
#include "linkstamp/base/installation.h"
#include "linkstamp/base/memory.h"

static char *find(const char *name, const char *packages, const char *feature, struct error *error)
{
    AUTO_FREE char *directory = installation_folder(error);
    if (!directory)
        return NULL;
    AUTO_FREE char *path = format("%s/%s", directory, name);
    if (access(path, X_OK) == 0)
        return TAKE(path);
    error_set(error, false,
              "this libcensus was built without that; install %s, and build it with -D%s=enabled",
              packages, feature);
    return NULL;
}

char *stack_reader_find(struct error *error)
{
    return find(STACK_READER_NAME, "libdw-dev", "stacks", error);
}

char *profiler_find(struct error *error)
{
    return find("profiler", "libdw-dev and libcapstone-dev", "profile", error);
}

char *recorder_find(struct error *error)
{
    return find("recorder", "libdw-dev", "timing", error);
}

char *trace_writer_find(struct error *error)
{
    return find("trace-writer", "libotf2-trace-dev", "traces", error);
}
