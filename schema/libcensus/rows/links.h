/* The rows of links, and of stamps that were found in files. */
#pragma once

#include <sys/stat.h>

#include "schema/libcensus/rows/staging.h"

void links_add(struct batch *batch, uid_t uid, const struct event *event);

/* The file's owner and date stand for the link's, and its folder for the build folder. */
void links_add_scanned(struct batch *batch, const struct file_identity *file,
                       const struct stat *status, struct span provenance);
