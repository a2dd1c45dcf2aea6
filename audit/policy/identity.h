/*
 * Who a process is, for rules on user and group. There is no name service without libc, so names
 * come from /etc/passwd and /etc/group, read only when a rule asks for a name.
 */
#pragma once

#include <sys/types.h>

#include "audit/record/span.h"

#define USER_FILE "/etc/passwd"
#define GROUP_FILE "/etc/group"

enum {
    IDENTITY_GROUPS_MAX = 1 + (64 << 10),
    IDENTITY_NAMES_SIZE_MAX = 32 << 10,
    IDENTITY_WORKSPACE_SIZE =
        (IDENTITY_GROUPS_MAX + 1) * sizeof(gid_t) + 2UL * IDENTITY_NAMES_SIZE_MAX,
};

/*
 * For the calling process, set only `workspace`, to IDENTITY_WORKSPACE_SIZE bytes that are used
 * from the front. For another user, also set the uid, the name and the groups, with their flags.
 */
struct identity {
    char *workspace;
    bool has_uid;
    bool has_user_name;
    bool has_groups;
    bool has_group_names;
    uid_t uid;
    struct span user_name; /* as given, it stands in where /etc/passwd lacks the uid */
    const gid_t *groups;
    size_t group_count;
    struct span group_names; /* each followed by a colon */
};

/* `list` holds numbers and name patterns. */
bool identity_is_user(struct identity *identity, struct span list);
bool identity_in_group(struct identity *identity, struct span list);
