/*
 * The rows that runs and links share: files, sets of files, and environments. Each id is a digest
 * of all that its row says, so that no user can define a row for others.
 */
#pragma once

#include "schema/ingest/batch.h"

struct set_member {
    struct digest file_id;
    char evidence[16]; /* for links only */
};

struct file_set {
    struct set_member *members;
    size_t count;
};

/*
 * Stages a file's row, and returns its id. With `look_on_disk`, links in its path are resolved
 * if the file that they lead to still has these ids.
 */
struct digest stage_file(struct batch *batch, const struct file_identity *file, bool look_on_disk);

void file_set_add(struct file_set *set, struct digest file_id, struct span evidence);

/* Sorts the set, and takes out what it holds twice. */
void file_set_compact(struct file_set *set);
void file_set_release(struct file_set *set);

/* These return all zeros where there is nothing to store. */
struct digest stage_set(struct batch *batch, struct file_set *set);
struct digest stage_environment(struct batch *batch, const struct event *event);

/* True only the first time that a batch is asked about an id. */
bool is_first_in_batch(struct batch *batch, struct digest id);
