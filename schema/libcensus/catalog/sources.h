/* The readers of package managers' files. schema/meson.build lists them, and explains the kinds. */
#pragma once

#include "schema/libcensus/catalog/installations.h"
#include "schema/libcensus/catalog/readers.h"

enum source_kind {
    SOURCE_SHARED,
    SOURCE_OWN,
    SOURCE_SYSTEM,
};

/* NAME_read adds the installations that it finds in `installed->folder`: for the system's, "/". */
#define DECLARE_READER(name, kind) void name##_read(struct installations *installed);
PACKAGE_READERS(DECLARE_READER)
#undef DECLARE_READER
