/* The rows of files, with the installations that they belong to. */
#pragma once

#include "schema/ingest/batch.h"

#define AS_IT_IS_NOW UINT64_MAX /* for a time */

/* What a record tells of a file, and so how to know it again on the disk. */
enum known_by {
    KNOWN_BY_IDS,  /* as the loader opened it, perhaps through links */
    KNOWN_BY_LINK, /* as the wrapper resolved it, with the ids that it has */
    KNOWN_BY_NAME, /* and no more: it is the same if it has not changed since */
};

/*
 * Stages the row of a file that was used at `time`, and returns its id. Links in its path are
 * resolved, and its package's version is read, only if the file on the disk is still that one.
 */
struct digest stage_file(struct batch *batch, const struct file_identity *file,
                         enum known_by known_by, uint64_t time);

struct digest stage_installation(struct batch *batch, const struct installation *installation);

/* Notes that an installation is there now. `folder` is one that is all its own, or NULL. */
void stage_listing(struct batch *batch, const struct installation *installation,
                   const char *folder);
