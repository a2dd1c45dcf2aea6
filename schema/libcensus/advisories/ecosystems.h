/* Which of OSV's ecosystems speak of what a centre has installed. */
#pragma once

#include "linkstamp/base/memory.h"

struct ecosystem {
    const char *scheme;  /* as in census_private.scheme_of; NULL if nothing here can match */
    struct span release; /* of a distribution, such as 12 or 22.04; or empty */
};

/* `systems` are the distributions that are installed, such as "Debian:12". */
struct ecosystem ecosystem_of(struct span name, const struct strings *systems);

bool ecosystem_is_distribution(struct span name);

/* Adds this machine's distribution, if OSV knows it. */
void ecosystems_add_own_system(struct strings *systems);
