/* Users' mail addresses. */
#pragma once

#include "linkstamp/base/error.h"
#include "schema/libcensus/util/map.h"

/* Start from all zero. */
struct addresses {
    struct map by_user;
    const char *domain; /* for those who are not listed; or NULL */
};

/* On each line of the file, one word is an address, and the first other one a user's name. */
bool addresses_read(struct addresses *addresses, const char *path, struct error *error);
bool addresses_set_domain(struct addresses *addresses, const char *typed, struct error *error);

/* For the caller to free. Without a domain, the name alone; NULL if that is unfit for a header. */
char *addresses_find(const struct addresses *addresses, const char *user);

void addresses_release(struct addresses *addresses);
