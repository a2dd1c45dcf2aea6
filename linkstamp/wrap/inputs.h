/* The files that the linker opened, and what it took from the archives among them. */
#pragma once

#include <sys/types.h>

#include "audit/record/samples.h"
#include "linkstamp/base/memory.h"
#include "linkstamp/wrap/early.h"

struct input_archive {
    char *path;
    dev_t device;
    ino_t inode;
    struct strings traced; /* members, as the linker named them */

    /* Once it is opened. One that cannot be read has no members. */
    struct archive file;
    uint64_t content_id; /* zero unless it was read early */
    bool *is_taken;      /* for each member */
    const char *evidence;
    struct code_range *code;
    size_t code_count;
};

/* The members that the linker did not name, and that must be inferred. */
enum unnamed_members {
    UNNAMED_NONE,
    UNNAMED_LTO,
    UNNAMED_ALL,
};

/* Start from all zero. Both lists are in the linker's order, and hold nothing twice. */
struct inputs {
    struct strings files;
    struct input_archive *archives;
    size_t archive_count;
    struct name_table file_names;
    struct name_table archive_numbers; /* from 1 */
    struct early_archives early;
    enum unnamed_members unnamed;
    bool has_temporaries;  /* from a plugin, as for LTO */
    bool has_users_output; /* the trace holds more than what we asked for */
};

/* False if there is no such file. */
bool inputs_add_file(struct inputs *inputs, struct span path);

/* The entry for this file under any of its names, valid until the next is added; or NULL. */
struct input_archive *inputs_add_archive(struct inputs *inputs, struct span path);

/* Opens the archives. Those that only stand among the files are added if they may matter. */
void inputs_open_archives(struct inputs *inputs);

void inputs_release(struct inputs *inputs);
