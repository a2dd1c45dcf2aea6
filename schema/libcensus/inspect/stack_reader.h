/* The program that reads stacks. */
#pragma once

#include "linkstamp/base/error.h"

/* Its path, for the caller to free; NULL if this build has none. */
char *stack_reader_find(struct error *error);
