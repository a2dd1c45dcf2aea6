/* What the name service says of the owners of spool files. Each is looked up once a batch. */
#pragma once

#include "audit/policy/policy.h"
#include "schema/libcensus/spool/event.h"
#include "schema/libcensus/util/map.h"

/* The uid as text where it has no name. */
const char *users_name(struct map *users, uid_t uid);

/*
 * The start hook knows no policy, and nor do other tools, so it is applied to their records
 * here.
 */
struct policy users_policy(struct map *users, struct span config, uid_t uid,
                           const struct event *event);

/* Whether this is the start of a static program of which nothing may be stored. */
bool users_leave_out(struct map *users, struct span config, uid_t uid, const struct event *event);

void users_release(struct map *users);
