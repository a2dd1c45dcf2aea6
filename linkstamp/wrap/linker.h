/* Finds the linker that would have run without the wrapper. */
#pragma once

#include "linkstamp/elf/linker_kind.h"
#include "linkstamp/wrap/arguments.h"
#include "linkstamp/wrap/successor.h"

struct linker {
    struct successor file;
    const char *name; /* its argv[0], which its messages start with */
    enum linker_kind kind;
};

/* `called_as` is the wrapper's argv[0]. False if there is no other linker of that name. */
bool linker_find(struct linker *linker, const char *called_as, const struct link_request *request);

/* Becomes the linker, with these arguments after argv[0]. Returns only if that fails. */
void linker_exec(const struct linker *linker, char **arguments);

/* Runs it with --version. The first line of that is the caller's to free; or NULL. */
char *linker_ask_version(const struct linker *linker);
