/* A Flux broker takes Slurm's variables away from all that it starts. */
#pragma once

#include "audit/base/span.h"

/* If this program is such a broker, notes its Slurm job in OUTER_JOB_VARIABLE. */
void flux_prepare(struct span executable);
