/* Visits the files under a folder. */
#pragma once

#include <stddef.h>
#include <sys/stat.h>

#include "linkstamp/base/error.h"

struct walker {
    /* For each regular file and folder, by its real path, in the order of names. False ends all. */
    bool (*visit)(void *context, const char *path, const struct stat *file, struct error *error);
    void *context;
    bool follows_links_to_files;
    /* If set, for each link that is followed, before the file that it leads to is visited. */
    void (*note_link)(void *context, const char *path, const struct stat *link, const char *real);
    bool is_quiet;
    size_t unreadable; /* folders that were passed over, and named on stderr unless it is quiet */
};

/* `path` may be a file, or a link. Below it, links to folders are not followed. */
bool walk_tree(struct walker *walker, const char *path, struct error *error);
