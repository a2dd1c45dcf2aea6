/* Finds the linker that would have run without the wrapper. */
#pragma once

#include <stdbool.h>

/* The wrapper's own file. `ld` and the other names are links to it. */
#define WRAPPER_NAME "linkstamp-ld"

struct linker {
    char *path;
    const char *name; /* its argv[0], which its messages start with */
    char *real_path;
    bool is_gnu_ld;
};

/* `called_as` is the wrapper's argv[0]. False if there is no other linker of that name. */
bool linker_find(struct linker *linker, const char *called_as);
void linker_release(struct linker *linker);

/* Becomes the linker, with these arguments after argv[0]. Returns only if that fails. */
void linker_exec(const struct linker *linker, char **arguments);
