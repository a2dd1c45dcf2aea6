/* What one source knows of the installations in one folder, and of the files that are theirs. */
#pragma once

#include <sys/types.h>

#include "linkstamp/base/memory.h"
#include "linkstamp/base/names.h"

#define NO_OWNER ((uid_t)-1)

enum {
    PACKAGE_NAME_SIZE_MAX = 200,
    NEEDS_MAX = 1000, /* of one installation */
    METADATA_SIZE_MAX = 16 << 20,
};

/* The kind of file by which an installation's use would show, from the least telling. */
enum content {
    CONTENT_UNKNOWN,
    CONTENT_NOTHING,
    CONTENT_HEADERS,
    CONTENT_IMPORT,
    CONTENT_SCRIPT,
    CONTENT_BINARY,
};

/* One version of a package in one place. It owns its strings, but for `source`. */
struct installation {
    const char *source;
    char *package;
    char *version;
    char *prefix;
    char *project; /* another name that it goes by */
    char *module;
    char *needs; /* the modules, or conda packages, that it depends on; blanks separate them */
    uid_t owner;
    enum content content;
    bool owns_prefix;        /* for good, so that it names what was there before a scan */
    bool is_part_of_another; /* and so cannot be removed by itself */
};

struct installations {
    const char *source;
    const char *folder;
    uint64_t deadline; /* on the monotonic clock; nothing is read after it */
    uid_t owner;       /* of the file that was read last, else of the folder */
    struct installation *items;
    size_t count;
    struct name_table files;
};

/* The path of a file in the folder. */
char *installations_path(const struct installations *installed, const char *name);

/* A regular file's text; NULL if it is anything else, unreadable or over METADATA_SIZE_MAX. */
char *installations_read_file(struct installations *installed, const char *path);

/* The names in a folder that end in `suffix`, sorted. */
void list_folder(const char *folder, const char *suffix, struct strings *names);

/* The value of a line "Key: value" before the first empty line. */
struct span header_value(struct span text, struct span key);

/* Adds an installation with the folder as prefix. NULL if the name is none. */
struct installation *installations_add(struct installations *installed, struct span package,
                                       struct span version);

/* These give a file, or all below a folder, to the latest installation. Paths may be relative. */
void installations_add_file(struct installations *installed, struct span path);
void installations_add_folder(struct installations *installed, struct span path);

/* The same for a system's package. It leaves out what is never run, to save memory. */
void installations_add_system_file(struct installations *installed, struct span path);

/* Adds an installation to which the whole folder belongs. */
struct installation *installations_add_whole(struct installations *installed, struct span package,
                                             struct span version);

/* The installation that an absolute path belongs to, or NULL. */
const struct installation *installations_find(const struct installations *installed,
                                              const char *path);

void installations_release(struct installations *installed);

enum content content_by_name(struct span path);
const char *content_name(enum content content);

void installation_add_need(struct installation *installation, struct span name);

struct installation installation_copy(const struct installation *installation);
void installation_release(struct installation *installation);
