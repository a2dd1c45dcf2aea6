/* One link, from what was asked to what is recorded. */
#pragma once

#include <sys/stat.h>
#include <sys/utsname.h>

#include "audit/policy/policy.h"
#include "linkstamp/wrap/arguments.h"
#include "linkstamp/wrap/linker.h"
#include "linkstamp/wrap/trace.h"

struct link {
    struct linker linker;
    struct link_request request;
    char *directory; /* NULL if the current folder is gone */
    struct utsname system;
    struct job_variables variables;
    struct policy policy;
    struct stat old_output; /* all zero if there was none */
    struct strings our_objects;
    struct trace *trace;
    int status; /* the linker's, as from waitpid */
};

/* Stamps the output and appends the link record. It takes a `struct link`, in a contained child. */
void link_finish(const void *context);
