/* What waits in a spool, and the signs that writers have had to drop records. */
#pragma once

#include <sys/stat.h>

#include "schema/libcensus/spool/folder.h"

struct backlog_entry {
    const char *name;
    enum entry_kind kind;
    struct stat file;
    uint64_t users_weight; /* how much work its owner has left here */
    uint64_t users_segment_bytes;
};

struct drop {
    uid_t uid; /* 0 for everyone */
    const char *reason;
};

/* Start from all zero. */
struct backlog {
    struct strings names;
    struct backlog_entry *entries; /* the users who have left the least come first */
    size_t count;
    uint64_t bytes;
    bool has_work;
    struct drop *drops;
    size_t drop_count;
};

bool backlog_read(int folder, struct backlog *backlog, struct error *error);
void backlog_release(struct backlog *backlog);

/* How many seconds the oldest of the entries from `first` on has waited. */
uint64_t backlog_lag(int folder, const struct backlog *backlog, size_t first);
