/* The rules for make that a linker writes for --dependency-file. */
#pragma once

#include "linkstamp/elf/linker_kind.h"
#include "linkstamp/wrap/inputs.h"

void dependencies_parse(struct inputs *inputs, struct span text, enum linker_kind linker);

/* Else the user's build would depend on our objects, and relink at each of our upgrades. */
void dependencies_take_out(const char *path, const struct strings *our_objects,
                           enum linker_kind linker);
