/*
 * Puts a program of ours, such as the profiler, before a user's command. Ranks that a launcher
 * starts elsewhere are no children of ours, so then it goes after the launcher, and each rank has
 * its own.
 */
#pragma once

#include "linkstamp/base/memory.h"

bool per_rank_is_needed(char **command);

/* Adds the words of both to `joined`. Each list ends with NULL. */
void per_rank_insert(char **command, const char *const *own, struct strings *joined);
