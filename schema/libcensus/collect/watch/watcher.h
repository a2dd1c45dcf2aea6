/* A thread that times live processes, whatever the database and the file servers do meanwhile. */
#pragma once

#include "audit/base/span.h"
#include "linkstamp/base/error.h"

struct watcher;

/* Of several on one spool, one watches and the others wait their turn. */
struct watcher *watcher_start(const char *spool, struct span config, struct error *error);

/* Gives it the text of the configuration anew. */
void watcher_configure(struct watcher *watcher, struct span config);

/* Call between claiming files and deleting them. */
void watcher_open_new(struct watcher *watcher);

/* Records what has ended, and leaves the rest to the next. `*watcher` may be NULL. */
void watcher_stop(struct watcher **watcher);
