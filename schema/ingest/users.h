/* What the name service says of the owners of spool files. Each is looked up once a batch. */
#pragma once

#include "audit/policy/policy.h"
#include "schema/ingest/batch.h"

/* The uid as text where it has no name. */
const char *users_name(struct batch *batch, uid_t uid);

/* The start hook knows no policy, and nor do other tools, so it is applied to their records here.
 */
struct policy users_policy(struct batch *batch, uid_t uid, const struct event *event);

void users_release(struct map *users);
