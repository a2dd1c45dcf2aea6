/* The readers of package managers' files. Each fills a shelf from its folder, or leaves it empty.
 */
#pragma once

#include "schema/libcensus/catalog/shelf.h"

void conda_read(struct shelf *shelf);
void easybuild_read(struct shelf *shelf);
void python_read(struct shelf *shelf);
void r_read(struct shelf *shelf);
void spack_read(struct shelf *shelf);

/* These two are for the folder "/". */
void dpkg_read(struct shelf *shelf);
void rpm_read(struct shelf *shelf);
