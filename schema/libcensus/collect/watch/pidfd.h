/* Descriptors that tell of a process's end. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Whether a call of pidfd_of returns. The filter of systemd 239 kills the thread instead. */
bool pidfd_is_allowed(void);

/* As pidfd_open(2). */
int pidfd_of(pid_t pid);
