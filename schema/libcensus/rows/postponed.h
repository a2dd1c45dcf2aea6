/* The files that were loaded by their path alone. A file in the spool lists them until they are
 * named. */
#pragma once

#include "schema/libcensus/catalog/examine.h"
#include "schema/libcensus/util/map.h"

struct postponed_file {
    struct digest id;
    char *use; /* packed; NULL once it is named */
    size_t size;
};

/* Start from all zero. */
struct postponed {
    struct map files;
    size_t waiting;
    bool has_changed;
};

/* Returns the id that the file has, now and once it is named. */
struct digest postponed_add(struct postponed *postponed, const char *cluster,
                            const struct file_use *use);
void postponed_remove(struct postponed *postponed, struct postponed_file *file);

/* These two need the spool's lock. `keeper` is its owner. */
void postponed_read(struct postponed *postponed, int spool, uid_t keeper, const char *cluster);
void postponed_write(struct postponed *postponed, const char *spool);

void postponed_release(struct postponed *postponed);
