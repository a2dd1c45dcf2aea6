/* The programs that start the processes of a job, as patterns for their names. */
#pragma once

#include "audit/base/span.h"

#define LAUNCHERS                                                                                  \
    SPAN(                                                                                          \
        "srun salloc aprun jsrun blaunch pbsdsh pbs_tmrsh ssh mpirun mpirun.mpich mpirun.openmpi " \
        "mpirun_rsh mpispawn mpiexec mpiexec.hydra mpiexec.mpich mpiexec.openmpi mpiexec.gforker " \
        "hydra_pmi_proxy hydra_bstrap_proxy orterun orted prterun prte prted flux flux-broker "    \
        "flux-shell flux-job flux-start")
