/*
 * The rows that runs and links share: sets of files, and environments. Each id is a digest
 * of all that its row says, so that no user can define a row for others.
 */
#pragma once

#include "schema/libcensus/rows/files.h"

struct set_member {
    struct digest file_id;
    char evidence[16]; /* for links, and "import" */
};

struct file_set {
    struct set_member *members;
    size_t count;
};

void file_set_add(struct file_set *set, struct digest file_id, struct span evidence);

/* Sorts the set, and takes out what it holds twice. */
void file_set_compact(struct file_set *set);
void file_set_release(struct file_set *set);

/* These return all zeros where there is nothing to store. */
struct digest stage_set(struct batch *batch, struct file_set *set);
struct digest stage_environment(struct batch *batch, const struct event *event);

/* Writes uid, username, cluster, host, job_id and directory. */
void batch_write_origin(struct batch *batch, struct row *row, uid_t uid, const struct event *event);
