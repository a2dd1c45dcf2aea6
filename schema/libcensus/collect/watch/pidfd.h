/* Descriptors that tell of a process's end. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Whether a call of pidfd_of returns. The filter of systemd 239 kills the thread instead. */
bool pidfd_is_allowed(void);

/* As pidfd_open(2). */
int pidfd_of(pid_t pid);

enum pidfd_end {
    PIDFD_END_KNOWN,
    PIDFD_END_NOT_YET, /* its parent has still to reap it */
    PIDFD_END_UNKNOWN, /* before Linux 6.15 */
};

/* How the process has ended. `status` is as from waitpid. */
enum pidfd_end pidfd_read_end(int fd, int *status);
