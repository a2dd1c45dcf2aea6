/*
 * Makes up the records of a year at a centre that is as varied as a real one. With 3,000 users it
 * has some 5,400 packages, 200,000 programs, 690,000 files and 375,000 runs. None of the files
 * exists.
 */
#pragma once

#include <stdio.h>
#include <sys/types.h>

#include "audit/base/span.h"

enum {
    VARIED_RUNS_PER_USER = 125,
    VARIED_FIRST_UID = 3000000,
};

struct varied_centre {
    uint64_t seed;
    uint64_t end; /* of the year, in nanoseconds since 1970. No record is later */
    void (*take)(void *context, uid_t writer, uint64_t time, struct span record);
    void *context;
};

/* Hands all records of one user to `take`, in the order of their times. */
void varied_centre_make_user(const struct varied_centre *centre, unsigned user);

/* Writes the centre's modules as Lmod's reverse map. */
void varied_centre_write_map(FILE *stream);
