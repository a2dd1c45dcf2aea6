/* Where the loader would find a binary's libraries, as far as that can be told without its
 * environment. */
#pragma once

#include "linkstamp/elf/binary.h"
#include "schema/libcensus/rows/staging.h"

/* Stages the set of those that are found, and adds the names of the others to `missing`. */
struct digest stage_needed(struct batch *batch, const struct binary *binary,
                           struct strings *missing);
