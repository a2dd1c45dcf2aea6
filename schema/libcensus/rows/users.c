#include "schema/libcensus/rows/users.h"

#include "linkstamp/base/memory.h"

#include <grp.h>
#include <pthread.h>
#include <pwd.h>
#include <string.h>

enum {
    GROUP_NAMES_SIZE_MAX = 32 << 10
};

struct user {
    char *name;
    bool is_known;
    gid_t primary_group;
    gid_t *groups;
    struct identity identity; /* set up when policy first needs it */
};

static struct user *look_up(struct map *users, uid_t uid)
{
    static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER; /* the watcher looks users up too */
    bool is_new;
    struct user *user = map_get(users, BYTES_OF(uid), sizeof *user, &is_new);
    if (is_new) {
        pthread_mutex_lock(&turn);
        const struct passwd *entry = getpwuid(uid);
        user->name = entry ? must(strdup(entry->pw_name)) : format("%u", uid);
        user->is_known = entry != NULL;
        user->primary_group = entry ? entry->pw_gid : 0;
        pthread_mutex_unlock(&turn);
    }
    return user;
}

const char *users_name(struct map *users, uid_t uid)
{
    return look_up(users, uid)->name;
}

static void describe(struct user *user, uid_t uid)
{
    int count = 0;
    if (user->is_known) {
        gid_t first;
        getgrouplist(user->name, user->primary_group, &first, &count);
        user->groups = must(calloc((size_t)count + 1, sizeof *user->groups));
        if (getgrouplist(user->name, user->primary_group, user->groups, &count) < 0)
            count = 0;
    }
    user->identity = (struct identity){
        .workspace = {.data = must(malloc(GROUP_NAMES_SIZE_MAX)), .capacity = GROUP_NAMES_SIZE_MAX},
        .has_user_name = true,
        .has_groups = true,
        .uid = uid,
        .user_name = span_of(user->name),
        .groups = user->groups,
        .group_count = (size_t)count,
    };
}

struct policy users_policy(struct map *users, struct span config, uid_t uid,
                           const struct event *event)
{
    struct user *user = look_up(users, uid);
    if (config.size && !user->identity.workspace.data)
        describe(user, uid);
    if (event->imported)
        user->identity.user_name = event->imported->user; /* who may have no uid here */
    struct policy_subject subject = {
        event->executable.path,    event->script, event->host, &event->job, &user->identity,
        event->kind == RECORD_LINK};
    return policy_decide(config, &subject);
}

bool users_leave_out(struct map *users, struct span config, uid_t uid, const struct event *event)
{
    return event->kind == RECORD_STATIC &&
           users_policy(users, config, uid, event).level == LEVEL_OFF;
}

void users_release(struct map *users)
{
    for (size_t i = 0; i < users->count; i++) {
        struct user *user = users->values[i];
        free(user->name);
        free(user->groups);
        free(user->identity.workspace.data);
    }
    map_release(users);
}
