/* The rows of files, with the installations that they belong to. */
#pragma once

#include "schema/libcensus/rows/staging.h"

/*
 * Stages the row of a file that was used at `time`, and returns its id; or all zeros for a script
 * that is of no interest. Where its file server hangs, the file is postponed.
 */
struct digest stage_file(struct batch *batch, const struct file_identity *file,
                         enum known_by known_by, uint64_t time);

/* Stages what is now found of a postponed file. False if its file server still hangs. */
bool stage_examined_file(struct batch *batch, const struct postponed_file *postponed);

struct digest stage_installation(struct batch *batch, const struct installation *installation);

/* Notes that an installation is there now. `folder` is one that is all its own, or NULL. */
void stage_listing(struct batch *batch, const struct installation *installation,
                   const char *folder);
