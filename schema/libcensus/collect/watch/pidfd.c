#include "schema/libcensus/collect/watch/pidfd.h"

#include <errno.h>
#include <stdint.h>
#include <sys/ioctl.h>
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

/* The first version of struct pidfd_info, which older kernels' headers lack. */
struct process_info {
    uint64_t mask;
    uint64_t cgroup_id;
    uint32_t ids[11];
    int32_t exit_code;
};

#define GET_PROCESS_INFO _IOWR(0xFF, 11, struct process_info) /* PIDFD_GET_INFO */
#define INFO_OF_EXIT (UINT64_C(1) << 3)                       /* PIDFD_INFO_EXIT */

enum pidfd_end pidfd_read_end(int fd, int *status)
{
    struct process_info info = {.mask = INFO_OF_EXIT};
    if (fd < 0 || ioctl(fd, GET_PROCESS_INFO, &info) != 0)
        return PIDFD_END_UNKNOWN;
    *status = info.exit_code;
    return info.mask & INFO_OF_EXIT ? PIDFD_END_KNOWN : PIDFD_END_NOT_YET;
}
