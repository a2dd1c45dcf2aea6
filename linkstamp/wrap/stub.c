/*
 * What `linkstamp wrap` puts in the place of a linker or launcher. It becomes the wrapper; and
 * where that is gone, the real program. So removing libcensus breaks no link.
 */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "linkstamp/base/installation.h"

int main(int count, char **arguments)
{
    static char path[PATH_MAX + sizeof WRAPPER_SUFFIX];
    if (readlink("/proc/self/exe", path, PATH_MAX - 1) > 0 ||
        realpath((const char *)getauxval(AT_EXECFN), path)) {
        char *end = path + strlen(path);
        memcpy(end, WRAPPER_SUFFIX, sizeof WRAPPER_SUFFIX);
        execv(path, arguments);
        memcpy(end, REAL_SUFFIX, sizeof REAL_SUFFIX);
        execv(path, arguments);
    }
    dprintf(STDERR_FILENO, "%s: cannot run %s: %m\n", count ? arguments[0] : STUB_NAME, path);
    return STATUS_NOT_FOUND;
}
