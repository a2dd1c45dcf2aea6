/*
 * gcc hands its whole search path down in COMPILER_PATH. clang does not, and would have looked for
 * the linker beside itself, beside its gcc and under its target's name.
 */
#pragma once

#include "linkstamp/wrap/arguments.h"
#include "linkstamp/wrap/successor.h"

/*
 * If clang is the parent, replaces `linker`, the first on the paths or all zero, by clang's
 * choice.
 */
void clang_correct_choice(struct successor *linker, const char *name,
                          const struct link_request *request, const char *visited);
