/* The program that would have run without a wrapper: a linker or a launcher. */
#pragma once

#include "audit/base/span.h"

struct successor {
    char *path;      /* under which it was found */
    char *real_path; /* with links resolved */
    char *program;   /* what to execute: `path`, or the file that `linkstamp wrap` moved aside */
};

/* Takes this path, unless it is no program, a wrapper of ours, or in the list `visited`. */
bool successor_try(struct successor *successor, const char *path, const char *visited);

/* Tries `name` in each of a list of folders. */
bool successor_search(struct successor *successor, const char *folders, const char *name,
                      const char *visited);

/* True if the stub ran us, from the place of the program that it stands for. */
bool successor_of_stub(struct successor *successor);

void successor_release(struct successor *successor);

/* A folder of a list, which may be empty, with a name after it. */
char *path_in_listed_folder(struct span folder, const char *name);
