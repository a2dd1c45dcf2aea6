/* Serves the live page over HTTP. */
#pragma once

#include "schema/libcensus/serve/cache.h"

struct server {
    const char *address; /* a number, of IPv4 or IPv6 */
    unsigned port;       /* 0 picks one */
    const char *token;
    bool shows_token;            /* in the address that it prints */
    const struct strings *hosts; /* further names that the Host header may have */
    struct cache *cache;
};

/* Prints the address to open, and serves until SIGINT or SIGTERM ends the process. */
bool server_run(const struct server *server, struct error *error);
