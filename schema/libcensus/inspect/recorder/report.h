/* A recorder's report, in the run's directory. */
#pragma once

#include <stdbool.h>

/* Adds what is known of all processes so far, and writes it under this suffix. */
bool recorder_report(const char *suffix);

/* Takes back its report, and writes no other. For a command that could not be started. */
void recorder_withdraw(void);
