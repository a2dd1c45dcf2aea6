/* The libraries that contributed to an output, under the names that its stamp gives them. */
#pragma once

#include "linkstamp/wrap/members.h"

struct library {
    char *path; /* real; but relative if it lies in the build folder, or was reached from there */

    const struct input_archive *archive;

    /* For a shared library. */
    char *needed_as;
    struct binary file;
    struct symbol_table exports;
};

/* The archives, then the shared libraries, each in the linker's order. */
struct libraries {
    struct library *items;
    size_t count;
};

/* Also fills in the findings' `opened_as`. */
void libraries_find(struct libraries *libraries, struct findings *findings);
void libraries_release(struct libraries *libraries);
