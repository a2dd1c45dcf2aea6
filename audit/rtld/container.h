/* Which image a launcher starts; and, inside one, whether its glibc is fit for an auditor. */
#pragma once

#include "audit/rtld/options.h"

/* At the options of Apptainer's or Singularity's command. False unless that starts a container. */
RARE bool container_read_apptainer(struct option_reader *reader);

/* For the program of this name: a real path, or an address such as docker://debian. Else empty. */
struct span container_image(struct span program);

/* Whether this program is srun or sbatch with an option for a container, as pyxis has them. */
bool container_is_asked_of_slurm(struct span program);

/* Under a glibc without the fix for its bug 15533, starts the program again with no auditor. */
RARE void container_leave_unfit_loader(void);
