/*
 * What other tools leave in a binary: ALTD's and XALT's marks, and a distribution's package
 * note.
 */
#pragma once

#include "linkstamp/base/json.h"
#include "linkstamp/elf/binary.h"

/* Sets "altd", "xalt" and "package" in `object`: each an object of the mark's entries, or null. */
void marks_describe(json_t *object, const struct binary *binary);
