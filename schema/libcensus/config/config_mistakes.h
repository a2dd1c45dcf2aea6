/* Puts what is wrong in a configuration file into words. */
#pragma once

#include "linkstamp/base/memory.h"

/*
 * Adds "path:line: what is wrong; the way out" for each mistake. With `ask_name_service`, it also
 * finds the groups that processes could not know by name.
 */
void config_mistakes_find(const char *path, struct span text, bool ask_name_service,
                          struct strings *mistakes);
