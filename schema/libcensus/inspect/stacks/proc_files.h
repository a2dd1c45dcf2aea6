/* What /proc says of a process or thread. A thread's id serves in place of a pid. */
#pragma once

#include <sys/types.h>

#include "audit/policy/job.h"
#include "schema/libcensus/inspect/stacks/merged.h"

/* The whole of /proc/PID/NAME, for the caller to free; NULL, with errno set, if it is unreadable.
 */
char *proc_file(pid_t pid, const char *name, size_t *size);

/* The ids in a directory of /proc. */
void proc_list(const char *directory, struct numbers *ids);

struct proc_status {
    const char *state; /* in words */
    bool is_running;
    bool has_ended;
    uid_t uid;
    pid_t process; /* of a thread */
    pid_t parent;
    pid_t tracer;
    uint64_t memory;
    uint64_t sleeps; /* how often it has gone to sleep */
};

/* False if there is no such process. */
bool proc_status_read(pid_t pid, struct proc_status *status);

/* One through which the process can be read. Its main thread may have ended before the others. */
pid_t proc_live_thread(pid_t pid);

/* Who a process is. */
struct proc_identity {
    pid_t pid;
    char *path; /* of its program; or only a name */
    char *environment;
    size_t environment_size;
    struct job job;
    char *step;
    int64_t rank;
};

/* What cannot be read stays empty. */
void proc_identity_read(pid_t pid, struct proc_identity *identity);

const char *proc_identity_program(const struct proc_identity *identity);

/* As getenv, of the environment that it started with. */
const char *proc_identity_variable(const struct proc_identity *identity, const char *name);

void proc_identity_release(struct proc_identity *identity);

/* This node's name; the scheduler's, if that says it. */
const char *proc_host(void);
