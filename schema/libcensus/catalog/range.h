/* A name with a range of versions, as in "hdf5/<1.12" or "fftw/3.3.4..3.3.8". */
#pragma once

#include "linkstamp/base/error.h"

/* A bound stands for all the versions that it abbreviates, too. An empty one is none. */
struct bound {
    char *version;
    bool is_inside;
};

struct range {
    char *name;
    char *versions; /* as typed */
    struct bound lowest;
    struct bound highest;
};

/* It must be released either way. */
bool range_parse(const char *text, struct range *range, struct error *error);
void range_release(struct range *range);
