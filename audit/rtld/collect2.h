/* Lets gcc's collect2, which chooses the linker, find the linker wrapper first. */
#pragma once

#include "audit/record/span.h"

/*
 * gcc puts the folders of -B, and with conda its own, in front of the user's COMPILER_PATH. This
 * moves the wrapper's folder back to the front; the wrapper then searches the rest in their order.
 */
RARE void collect2_prepare(void);
