/* A thread follows each timed process, until that and its forked children have ended. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

/* Returns the id of its segment, or -1. The recorder's lock must be held. */
int recording_start(pid_t pid, int64_t rank);

/* Gives processes that still run a moment to end, and then stops following them. */
void recordings_finish(void);
