#include "schema/libcensus/inspect/stack_reader.h"

#include "audit/record/stack_request.h"
#include "linkstamp/base/installation.h"
#include "linkstamp/base/memory.h"

char *stack_reader_find(struct error *error)
{
    AUTO_FREE char *directory = installation_folder(error);
    if (!directory)
        return NULL;
    AUTO_FREE char *reader = format("%s/" STACK_READER_NAME, directory);
    if (access(reader, X_OK) == 0)
        return TAKE(reader);
    error_set(error, false,
              "this libcensus was built without libdw; install libdw-dev, and build it with "
              "-Dstacks=enabled");
    return NULL;
}
