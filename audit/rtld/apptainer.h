/* Tracking inside Apptainer's containers, for the setting track_apptainer. */
#pragma once

#include "audit/base/span.h"

struct apptainer_tracking {
    struct span executable; /* Apptainer's */
    struct span auditor;    /* as it stood in LD_AUDIT, from which it must be hidden by now */
    struct span spool;
    struct span image;
};

/*
 * Starts Apptainer again, told to mount what tracking needs and to set LD_AUDIT inside.
 * It returns, and the container runs untracked, wherever that might fail or print anything.
 */
RARE void apptainer_track_inside(const struct apptainer_tracking *tracking);
