/* Static libraries. */
#pragma once

#include "linkstamp/elf/binary.h"

/*
 * Adds the members of a thin archive as the linker names them: by their path from the archive's
 * folder. Any other file adds nothing.
 */
void archive_thin_members(const char *path, struct strings *members);

/*
 * Keeps those of the sorted `members` of which something is left in an output with these symbols.
 * False if the archive could not be read: then all are kept.
 */
bool archive_keep_survivors(const char *path, bool is_thin, const struct symbol_set *output,
                            struct strings *members);
