/* The addresses at which a command was sampled. They are named once it has ended. */
#pragma once

#include "schema/libcensus/inspect/profile/processes.h"
#include "schema/libcensus/inspect/stacks/frame.h"

/* Each exists once, until the program ends. */
struct place {
    struct mapped_file *file;
    const char *kind; /* without a file */
    uint64_t offset;
    struct frames frames; /* see place_frames */
};

/* It opens the file now, since the command may delete it. */
struct place *place_at(struct mapping location);

/* The path of its file, or of the archive inside that; or its kind. */
const char *place_library(const struct place *place);

/* The inlined functions there, and last the one that holds them. There is at least one. */
const struct frames *place_frames(struct place *place);
