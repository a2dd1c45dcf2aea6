#pragma once

#include <sys/types.h>

#include "schema/libcensus/catalog/examiner.h"
#include "schema/libcensus/config/settings.h"
#include "schema/libcensus/rows/postponed.h"

/* What the collector is told, whatever the records say. */
struct site {
    const char *cluster;
    struct span config; /* the configuration's text, for the policy on static programs */
    struct package_lookup *lookup;
    uid_t keeper; /* the spool's owner, who like root may speak for others */

    /* A collector has these two in place of `lookup`, since it must not wait for a file server. */
    struct examiner *examiner;
    struct postponed *postponed;
};

static inline struct site site_of(const struct settings *settings, struct package_lookup *lookup)
{
    return (struct site){.cluster = settings->cluster,
                         .config = {settings->text, settings->size},
                         .lookup = lookup,
                         .keeper = geteuid()};
}
