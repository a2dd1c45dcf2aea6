/* What the wrapper adds to a link: options that make the linker name its inputs, and objects. */
#pragma once

#include "linkstamp/wrap/inputs.h"
#include "linkstamp/wrap/linker.h"

enum watch_way {
    WATCH_NOTHING,
    WATCH_TRACE,        /* -t names the members */
    WATCH_DEPENDENCIES, /* --dependency-file names only the files */
};

struct watch {
    const struct linker *linker;
    const struct link_request *request;
    enum watch_way way;
    int output;            /* takes the linker's stdout; -1 if that keeps its own */
    char *dependency_file; /* ours, where the user has none */
    struct strings our_objects;
};

void watch_prepare(struct watch *watch, const struct linker *linker,
                   const struct link_request *request, bool may_add_objects);

/* The linker's whole command line: the user's `words`, intact, with ours among them. */
char **watch_arguments(const struct watch *watch, char **words);

/* After the link. Prints what the linker would have printed without us. */
void watch_pass_on(const struct watch *watch);

/* After the link. Returns the linker's version, for the caller to free, if it has said that. */
char *watch_read(const struct watch *watch, struct inputs *inputs);

bool is_standard_output(const char *path);
