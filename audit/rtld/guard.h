/*
 * The TLS guard. With any auditor, the loader sizes static TLS before it has seen the program's
 * libraries, and a program that needs more dies in relocation. The guard sees that coming, while
 * none of the program's code has run, and starts it again. docs/internals.md has the whole story.
 */
#pragma once

#include <link.h>

/* Call for the main program and each start-up library, as they are mapped. May not return. */
void guard_inspect(const struct link_map *map);
