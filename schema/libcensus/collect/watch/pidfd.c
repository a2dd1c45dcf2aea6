#include "schema/libcensus/collect/watch/pidfd.h"

#include <errno.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "linkstamp/base/command.h"

#ifndef SYS_pidfd_open
#define SYS_pidfd_open 434 /* on every processor */
#endif

int pidfd_of(pid_t pid)
{
    return (int)syscall(SYS_pidfd_open, pid, 0);
}

/* A filter cannot be read, so a child tries it. */
bool pidfd_is_allowed(void)
{
    if (prctl(PR_GET_SECCOMP) == 0)
        return true;
    pid_t child = fork();
    if (child == 0) {
        forbid_core_dump();
        _exit(pidfd_of(getpid()) < 0);
    }
    int status = 1;
    while (child > 0 && waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    return status == 0;
}
