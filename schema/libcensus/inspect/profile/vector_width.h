/* How wide the vectors are that some machine code works on. */
#pragma once

#include "audit/record/samples.h"

/*
 * The widest of the few instructions from this offset in a file on. One alone would often be a
 * loop's counter, since a sample lands just after a slow instruction.
 */
enum vector_width vector_width_at(int fd, uint64_t offset);
