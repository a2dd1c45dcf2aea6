/* One link, from what was asked to what is recorded. */
#pragma once

#include <sys/stat.h>
#include <sys/utsname.h>

#include "audit/policy/policy.h"
#include "linkstamp/wrap/linker.h"
#include "linkstamp/wrap/watch.h"

struct link {
    char **arguments; /* as the wrapper got them */
    pid_t parent;
    struct linker linker;
    struct link_request request;
    char *directory; /* NULL if the current folder is gone */
    struct utsname system;
    struct job_variables variables;
    struct policy policy;
    struct stat old_output; /* all zero if there was none */
    struct watch watch;
};

/*
 * The worker: it stamps the output and appends the link record. It takes a `struct link`.
 * True if the linker printed nothing that must be passed on to the user.
 */
bool link_finish(void *context, int news);
