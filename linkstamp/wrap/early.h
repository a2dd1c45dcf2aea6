/* Archives that are read while the linker runs, on a guess, so that the user waits for less. */
#pragma once

#include <sys/stat.h>

#include "linkstamp/elf/archive.h"
#include "linkstamp/elf/effort.h"
#include "linkstamp/wrap/arguments.h"

struct early_archive {
    char *path;
    struct stat status;
    struct archive file;
    uint64_t content_id;
};

/* Start from all zero. */
struct early_archives {
    struct early_archive *items;
    size_t count;
};

/* It stops when the effort's budget starts. */
void early_archives_read(struct early_archives *early, const struct link_request *request,
                         const struct effort *effort);

/* Hands over the archive at `path`, if that was read and has not changed since. */
bool early_archives_take(struct early_archives *early, const char *path, struct archive *archive,
                         uint64_t *content_id);

void early_archives_release(struct early_archives *early);
