/* The symbolic links by which a path leads to its file. */
#pragma once

#include "linkstamp/base/memory.h"

/* Adds the path of each link on the way, in a real directory. `path` is absolute. */
void symlinks_on_path(const char *path, struct strings *links);

/* Whether `path` lies in the same directory as the link, or below it. */
bool symlink_stays_inside(const char *link, const char *path);

/*
 * The real path on this machine of `path` in a container with that root, for the caller to free.
 * NULL if its links go in a circle.
 */
char *symlinks_resolve_below(const char *root, const char *path);
