/*
 * Who a process is, for rules on user and group. There is no name service without libc, so names
 * come from /etc/passwd and /etc/group, read only when a rule asks for a name.
 */
#pragma once

#include <sys/types.h>

#include "audit/record/writer.h"

#define USER_FILE "/etc/passwd"
#define GROUP_FILE "/etc/group"

enum {
    IDENTITY_WORKSPACE_SIZE = 384 << 10 /* enough for the kernel's 65,536 groups */
};

/*
 * For the calling process, set `uid`, `gid` and `workspace`; if that overflows, the answers may be
 * wrong. What else is known beforehand may be set too, with its flag.
 */
struct identity {
    struct writer workspace;
    bool has_user_name;
    bool has_groups;
    bool has_group_names;
    uid_t uid;
    gid_t gid;
    struct span user_name; /* as given, it stands in where /etc/passwd lacks the uid */
    const gid_t *groups;
    size_t group_count;
    struct span group_names; /* each followed by a colon */
};

/* `list` holds numbers and name patterns. */
bool identity_is_user(struct identity *identity, struct span list);
bool identity_in_group(struct identity *identity, struct span list);
