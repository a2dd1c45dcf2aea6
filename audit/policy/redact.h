/* Takes what looks secret out of arguments and variables, before they reach the spool. */
#pragma once

#include "audit/record/writer.h"

#define REDACTED "[redacted]"

enum {
    ARGUMENTS_SIZE_MAX = 4096 /* for all of a command's arguments; the rest is cut */
};

/* Adds a FIELD_ARGUMENT for each argument. False if some were cut. */
RARE bool redact_put_arguments(struct writer *writer, char *const *arguments, bool redact);

/* Adds a FIELD_VARIABLE for "NAME=value". */
RARE void redact_put_variable(struct writer *writer, struct span entry);
