/* The processes that are being watched. Instants are nanoseconds since the boot. */
#pragma once

#include <sys/types.h>

#include "linkstamp/base/names.h"
#include "schema/libcensus/spool/event.h"
#include "schema/libcensus/util/map.h"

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
    uint32_t cores;      /* 0 outside jobs and MPI */
    uint32_t step_cores; /* 0 if unknown */
    uid_t uid;
    pid_t pid;
    pid_t ancestors[ANCESTORS_MAX];
    int fd; /* negative without pidfds; then /proc is polled */
    bool is_launcher;
    bool was_busy;
    bool has_exit_record;
    bool is_left_out; /* by policy: it is watched only so that its time goes to no other */
};

/* Set `poller` to an epoll descriptor, in which each pidfd stands under its pid. */
struct roster {
    int poller;
    struct watched *items;
    size_t count;
    struct name_table latest;  /* by pid: the number of its item */
    uint64_t clock_offsets[2]; /* from the boot to 1970: now, and before the clock last jumped */
    bool has_changed;
    char *config; /* the text of the configuration, for the policy on static programs */
    size_t config_size;
    struct map users;
};

struct watched *roster_find(const struct roster *roster, pid_t pid);

/* Takes a copy, and looks each user up anew. */
void roster_configure(struct roster *roster, struct span config);

/* Call before a round of records. */
void roster_note_clock(struct roster *roster);

/* Takes any record; it is for tail_read. */
void roster_take(void *roster, uid_t uid, const struct event *event);

void roster_note_end(struct roster *roster, pid_t pid);

/* Looks after those without a pidfd. Returns whether there are any. */
bool roster_poll(struct roster *roster);

/* Appends a record for each that has ended, and keeps the rest in a file for the next collector. */
void roster_settle(struct roster *roster, const char *spool);
void roster_restore(struct roster *roster, const char *spool);

void roster_release(struct roster *roster);
