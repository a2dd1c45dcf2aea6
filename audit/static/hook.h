/* How a site's environment drives the start hook. Old binaries rely on these names for ever. */
#pragma once

/* Turns on version 1 of the hook. Its value is the spool, unless LIBCENSUS_SPOOL names another. */
#define HOOK_VARIABLE "LIBCENSUS_HOOK_1"

/* The names of the variables that the hook records, separated by commas. */
#define HOOK_NAMES_VARIABLE "LIBCENSUS_HOOK_NAMES"
