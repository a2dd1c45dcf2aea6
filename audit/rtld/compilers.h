/* Lets compilers find the linker wrapper when they link, and hides it from them at other times. */
#pragma once

#include "audit/base/span.h"

/*
 * Changes the search paths in this process's environment, if it is one of the programs
 * concerned.
 */
void compilers_prepare(struct span executable);

/* Does not return if this is a mold that was started in the wrapper's place. */
void compilers_restore_wrapper(void);

/* From this process and its children. In a container, the wrapper might lack its libraries. */
RARE void compilers_hide_wrapper(void);
