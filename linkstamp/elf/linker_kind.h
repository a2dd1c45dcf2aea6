/* Tells the linkers apart without running them. */
#pragma once

#include "audit/base/span.h"

enum linker_kind {
    LINKER_UNKNOWN, /* scripts too */
    LINKER_BFD,
    LINKER_GOLD,
    LINKER_LLD,
    LINKER_MOLD,
};

/* By the last part of `real_path` where that tells; else by the text in the file `program`. */
enum linker_kind linker_kind_of(const char *real_path, const char *program);

bool linker_holds_text(const char *program, struct span text);
