#include "schema/libcensus/collect/watch/proc.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

#include "audit/base/sys.h"
#include "linkstamp/base/memory.h"

/* Of /proc/PID/stat, as proc(5) numbers them. */
enum {
    STATE = 3,
    PARENT = 4,
    USER_TIME = 14,
    SYSTEM_TIME = 15,
    THREADS = 20,
    START_TIME = 22,
    STAT_SIZE_MAX = 1024,
};

bool proc_read(pid_t pid, struct proc *proc)
{
    char text[STAT_SIZE_MAX];
    snprintf(text, sizeof text, "/proc/%d", pid);
    AUTO_CLOSE int folder = open(text, O_PATH | O_DIRECTORY | O_CLOEXEC);
    AUTO_CLOSE int fd = folder < 0 ? -1 : openat(folder, "stat", O_RDONLY | O_CLOEXEC);
    ssize_t size = fd < 0 ? 0 : read(fd, text, sizeof text);
    const char *name_end = size > 0 ? memrchr(text, ')', (size_t)size) : NULL;
    struct stat owner;
    if (!name_end || fstat(folder, &owner) != 0)
        return false;
    struct span rest = span_skip((struct span){name_end, (size_t)(text + size - name_end)}, 2);
    bool is_zombie = span_starts_with(rest, SPAN("Z"));
    uint64_t fields[START_TIME + 1];
    for (size_t number = STATE; number <= START_TIME; number++)
        span_to_number(span_take_until(&rest, ' '), &fields[number]);
    uint64_t tick = NANOSECONDS_PER_SECOND / (uint64_t)sysconf(_SC_CLK_TCK);
    *proc = (struct proc){owner.st_uid, (pid_t)fields[PARENT], fields[START_TIME] * tick,
                          (fields[USER_TIME] + fields[SYSTEM_TIME]) * tick};
    return !is_zombie || fields[THREADS] > 1; /* its first thread may end before the others */
}

uint64_t clock_now(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * NANOSECONDS_PER_SECOND + (uint64_t)now.tv_nsec;
}
