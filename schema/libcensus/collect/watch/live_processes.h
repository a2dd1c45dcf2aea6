/* The processes that are being watched. */
#pragma once

#include <sys/types.h>

#include "linkstamp/base/names.h"
#include "schema/libcensus/collect/watch/ended.h"
#include "schema/libcensus/spool/event.h"
#include "schema/libcensus/util/map.h"

/* Set `poller` to an epoll descriptor, in which each pidfd stands under its pid. */
struct live_processes {
    int poller;
    bool has_pidfds; /* without them, every process is polled */
    struct watched *items;
    size_t count;
    struct name_table latest;  /* by pid: the number of its item */
    uint64_t clock_offsets[2]; /* from the boot to 1970: now, and before the clock last jumped */
    uint64_t counted_at;       /* when core time was last added */
    bool has_changed;
    struct unreaped unreaped;
    char *config; /* the text of the configuration, for the policy on static programs */
    size_t config_size;
    struct map users;
};

struct watched *live_processes_find(const struct live_processes *live, pid_t pid);

/* Takes a copy, and looks each user up anew. */
void live_processes_configure(struct live_processes *live, struct span config);

/* Call before a round of records. */
void live_processes_note_clock(struct live_processes *live);

/* Takes any record; it is for tail_read. */
void live_processes_take(void *live, uid_t uid, const struct event *event);

void live_processes_note_end(struct live_processes *live, pid_t pid);

/* Looks after those without a pidfd. Returns whether there are any. */
bool live_processes_poll(struct live_processes *live);

/* Appends a record for each that has ended, and keeps the rest in a file for the next collector. */
void live_processes_settle(struct live_processes *live, const char *spool);
void live_processes_restore(struct live_processes *live, const char *spool);

void live_processes_release(struct live_processes *live);
