/* Lets a command at the head act on each of its shards, over a connection of its own. */
#pragma once

#include "schema/libcensus/db/db.h"

/* `shard` is its name, and NULL for the head. */
typedef bool server_action(PGconn *db, const char *shard, void *context, struct error *error);

/* Goes on past a shard that fails. The error then names each one that was missed. */
bool shards_visit(PGconn *head, server_action *action, void *context, struct error *error);

/* The same, and then acts on the head, whether or not a shard was missed. */
bool servers_visit(PGconn *head, server_action *action, void *context, struct error *error);
