/* The rows of files, with the installations that they belong to. */
#pragma once

#include "linkstamp/signatures/embedded.h"
#include "schema/libcensus/rows/staging.h"

enum {
    SYMLINKS_MAX = 6 /* that are kept of the way to one file */
};

struct staged_file {
    struct digest id; /* all zeros for what is of no interest */
    struct digest symlinks[SYMLINKS_MAX];
    size_t symlink_count;
};

struct file_use event_use(const struct event *event, const struct file_identity *file,
                          enum known_by known_by);

/*
 * Stages the rows of a file, and of the symbolic links that led to it from other places. Where its
 * file server hangs, the file is postponed.
 */
struct staged_file stage_file(struct batch *batch, const struct file_use *use);

/* Stages a file that stands for this version of the library, wherever it is inferred. */
struct digest stage_embedded(struct batch *batch, const struct embedded *library);

/* Stages what is now found of a postponed file. False if its file server still hangs. */
bool stage_examined_file(struct batch *batch, const struct postponed_file *postponed);

struct digest stage_installation(struct batch *batch, const struct installation *installation);

/* Notes that an installation is there now. `folder` is one that is all its own, or NULL. */
void stage_listing(struct batch *batch, const struct installation *installation,
                   const char *folder);
