/* Finds the installations that a file belongs to, from what package managers keep above it. */
#pragma once

#include <sys/stat.h>

#include "linkstamp/base/digest.h"
#include "schema/libcensus/catalog/installations.h"
#include "schema/libcensus/util/map.h"

/* Start from all zero. It keeps what it has read, within a bound. */
struct package_lookup {
    struct map by_folder;
    size_t cache_bytes;
    struct map answers; /* for files that have not changed since */
    bool is_patient;    /* else it stops reading the folders of an owner who has had their time */
    struct map times;
    bool was_cut_short;
};

/* How the file at a path now relates to the one that was used. */
enum likeness {
    FILE_SAME,
    FILE_REPLACED, /* or gone: a manager that upgrades in place no longer tells its version */
    FILE_RELINKED, /* the path led through a link, and now leads to another file */
};

/* At most one from each source. */
struct claims {
    struct installation *items;
    size_t count;
};

/* `path` is real, and `file` is NULL if it is gone. The result is the caller's to release. */
struct claims package_lookup_find(struct package_lookup *lookup, const char *path,
                                  const struct stat *file, enum likeness likeness);

/* The same for a file of the image that is unpacked at `root`. `path` begins with that. */
struct claims package_lookup_find_in_image(struct package_lookup *lookup, const char *root,
                                           const char *path, enum likeness likeness);

void claims_release(struct claims *claims);

/* Whether one of them is for this package in this place, in whatever version. */
bool claims_include(const struct claims *claims, const struct installation *installation);

/* The installations that a folder describes. */
struct claims package_lookup_list(struct package_lookup *lookup, const char *folder);

/* Call when installations may have changed, as between a collector's passes. */
void package_lookup_end_pass(struct package_lookup *lookup);
void package_lookup_release(struct package_lookup *lookup);

struct digest installation_id(const struct installation *installation);
