/* Looks on the disk at a file that a record names. A file server that hangs makes this hang. */
#pragma once

#include "audit/record/writer.h"
#include "schema/libcensus/catalog/package_lookup.h"

#define AS_IT_IS_NOW UINT64_MAX /* for a time */

/* What a record tells of a file, and so how to know it again. The spool keeps these numbers. */
enum known_by {
    KNOWN_BY_IDS,        /* as the loader opened it, perhaps through links */
    KNOWN_BY_LINK,       /* as the wrapper resolved it, with the ids that it has */
    KNOWN_BY_NAME,       /* and no more: it is the same if it has not changed since */
    KNOWN_AS_SCRIPT,     /* by name too, and of interest only if it can be a package's */
    KNOWN_AS_OTHER_NAME, /* of a file that the record has too; only its symbolic links matter */
    KNOWN_AS_SYMLINK,    /* which is not followed */
};

struct file_use {
    struct file_identity file;
    enum known_by known_by;
    uint64_t time;
    bool in_container;
    struct span image; /* the path of that container's; or empty */
};

/* As fields, for the caller to free; and back, pointing into those. */
char *file_use_pack(const struct file_use *use, size_t *size);
bool file_use_unpack(struct span fields, struct file_use *use);

/* Links in the path are resolved, and versions read, only if the file on the disk is still that
 * one. */
struct findings {
    char *path;
    char *soname;        /* NULL if unknown */
    uid_t owner;         /* NO_OWNER if unknown */
    uint64_t same_since; /* uses before this were of another file; 0 where its ids tell */
    bool is_of_interest;
    bool is_in_image; /* of a container, so that this machine's file of that path is another */
    struct claims claims;
    struct strings needed;   /* its DT_NEEDED */
    struct strings symlinks; /* that led to it, and may belong to other installations */
};

/* What the use tells by itself. */
struct findings findings_by_path(const struct file_use *use);

/* `*is_naming` is set once the file itself has answered, and its packages are being read. */
struct findings examine(struct package_lookup *lookup, const struct file_use *use,
                        volatile bool *is_naming);

void findings_release(struct findings *findings);
