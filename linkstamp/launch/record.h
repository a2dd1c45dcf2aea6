/* The record of a static program that cannot write its own. */
#pragma once

#include "linkstamp/launch/launchers.h"

/* Appends one for each such program in a launcher's arguments. */
void launch_record(const struct launcher *launcher, char *const *words);
