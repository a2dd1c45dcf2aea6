/* What a module file in Lua or Tcl says of its dependencies. Its code is not run. */
#pragma once

#include "schema/libcensus/catalog/installations.h"

/* Adds the modules that the text loads or asks for by a name that is written out. */
void modulefile_add_needs(struct installation *installation, struct span text);
