/*
 * The rows that runs and links share: sets of files, and environments. Each id is a digest
 * of all that its row says, so that no user can define a row for others.
 */
#pragma once

#include "schema/libcensus/rows/files.h"

struct set_member {
    struct digest file_id;
    char evidence[16]; /* for links; else "import", "symlink" or nothing */
};

struct file_set {
    struct set_member *members;
    size_t count;
};

/* Stages a file, and adds it and its symbolic links to the set. Returns its id. */
struct digest file_set_add(struct batch *batch, struct file_set *set, const struct file_use *use,
                           struct span evidence);

/* Adds the symbolic links by which the record's program, script or linked libraries were opened. */
void file_set_add_symlinks(struct batch *batch, struct file_set *set, const struct event *event);

/* Sorts the set, and takes out what it holds twice. */
void file_set_compact(struct file_set *set);
void file_set_release(struct file_set *set);

/* These return all zeros where there is nothing to store. */
struct digest stage_set(struct batch *batch, struct file_set *set);
struct digest stage_environment(struct batch *batch, const struct event *event);

/* Writes uid, username, cluster, host, job_id and directory. */
void batch_write_origin(struct batch *batch, struct row *row, uid_t uid, const struct event *event);

/* Notes that a file, or the output of a link, holds a signature. */
void stage_signature(struct batch *batch, struct digest holder, struct span signature);
