/* What /proc says of a process. Times are nanoseconds; instants count from the boot. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct proc {
    uid_t uid;
    pid_t parent;
    uint64_t born; /* rounded down to the kernel's tick */
    uint64_t cpu_time;
};

/* False if it has ended, or /proc hides it. */
bool proc_read(pid_t pid, struct proc *proc);

uint64_t clock_now(clockid_t clock);
