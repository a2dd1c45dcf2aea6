/* A process that is being timed. Instants are nanoseconds since the boot. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

enum {
    ANCESTORS_MAX = 6
};

/* One program in one process. An exec ends it, and starts another. */
struct watched {
    uint64_t run_key;
    uint64_t time; /* its record's */
    uint64_t born;
    uint64_t began;
    uint64_t ended; /* 0 while it runs */
    uint64_t counted_until;
    uint64_t core_time;
    uint64_t cpu_time; /* when that was last read */
    uint64_t cpu_read_at;
    uint64_t step;       /* the same for all of a user's processes in a job's step */
    uint32_t cores;      /* of its task; 0 outside jobs and MPI */
    uint32_t step_cores; /* 0 if unknown */
    uid_t uid;
    pid_t pid;
    pid_t ancestors[ANCESTORS_MAX];
    int fd; /* negative without pidfds; then /proc is polled */
    bool is_launcher;
    bool is_for_each_rank; /* see struct job_cores */
    bool has_exit_record;
    bool is_left_out; /* by policy: it is watched only so that its time goes to no other */

    /* The state file of layout 1 ends here. */
    uint64_t job;       /* the same for all of a user's processes that share the cores of one job */
    uint64_t task;      /* the same for those of a step with one rank, or with none */
    double load;        /* the cores that it kept busy, up to the last reading */
    double unspent;     /* core time that its job had left over at the last count */
    uint32_t job_cores; /* 0 if unknown */
};
