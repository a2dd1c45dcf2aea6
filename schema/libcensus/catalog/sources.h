/* The readers of package managers' files. Each adds the installations that it finds in its folder.
 */
#pragma once

#include "schema/libcensus/catalog/installations.h"

void conda_read(struct installations *installed);
void easybuild_read(struct installations *installed);
void python_read(struct installations *installed);
void r_read(struct installations *installed);
void spack_read(struct installations *installed);

/* These two are for the folder "/". */
void dpkg_read(struct installations *installed);
void rpm_read(struct installations *installed);
