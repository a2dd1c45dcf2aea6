/* Examines files within a time limit, and keeps away from the directories that have hung. */
#pragma once

#include "schema/libcensus/catalog/helper.h"

enum {
    HANGS_MAX = 8 /* with so many, no file is examined until one has ended */
};

struct hang {
    struct helper helper; /* whose answer shows that the hang has ended */
    char *directory;
};

/* Start from all zero. */
struct examiner {
    struct helper helper;
    struct hang hangs[HANGS_MAX];
    size_t hang_count;
    unsigned slow_ticks;          /* of this pass */
    struct package_lookup lookup; /* for where no helper can be started */
};

/* False if the file's server does not answer. Then there are no findings. */
bool examiner_ask(struct examiner *examiner, const struct file_use *use, struct findings *findings);

/* Returns whether a hang has ended since the last call. */
bool examiner_drop_ended_hangs(struct examiner *examiner);

void examiner_end_pass(struct examiner *examiner);
void examiner_release(struct examiner *examiner);
