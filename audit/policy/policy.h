/* What the configuration says of one process or link. */
#pragma once

#include "audit/policy/config.h"
#include "audit/policy/identity.h"
#include "audit/policy/job.h"

/* Programs that start others where the auditor's file may be missing. */
#define LAUNCHERS_DEFAULT                                                                    \
    "apptainer singularity bwrap chroot schroot proot ch-run enroot shifter systemd-nspawn " \
    "qemu-*"

enum {
    POLICY_MEMORY_SIZE = CONFIG_SIZE_MAX + 1 + IDENTITY_WORKSPACE_SIZE
};

struct policy_subject {
    struct span executable; /* for a link, the output */
    struct span script;
    struct span host;
    const struct job *job;
    struct identity *identity; /* policy_for_self supplies its own */
    bool is_link;
};

/* Its spans point into the configuration's text. */
struct policy {
    enum policy_level level;
    enum policy_arguments arguments;
    bool stamps;           /* else links are only recorded */
    bool tracks_apptainer; /* inside its containers */
    unsigned link_budget;  /* milliseconds */
    struct span spool;
    struct span environment; /* patterns for the names of variables to record */
    struct span launchers;
    struct span libraries; /* for the levels bindings and calls; these two are empty for all */
    struct span functions;
    struct span counted_points;
    struct span summarized_points;
};

static inline bool policy_wants_detail(const struct policy *policy)
{
    return policy->level >= LEVEL_BINDINGS || policy->counted_points.size ||
           policy->summarized_points.size;
}

/* Whether it asks for the bindings of this library, and of this function. */
bool policy_names_library(const struct policy *policy, struct span path);
bool policy_names_function(const struct policy *policy, struct span name);

/*
 * A mistake never widens what is recorded: a rule that holds one turns tracking off for all that
 * its sound conditions match, and with one in [site] no arguments, variables, functions or points
 * are kept.
 */
struct policy policy_decide(struct span config, const struct policy_subject *subject);

/*
 * Reads the configuration into `memory`, and decides for the calling process. LIBCENSUS_SPOOL is
 * applied. With a file that is there but unreadable, the level is off. The result is void if
 * `memory` overflows, which POLICY_MEMORY_SIZE bytes of room rule out.
 */
struct policy policy_for_self(const struct policy_subject *subject, uid_t uid, gid_t gid,
                              char **environment, struct writer *memory);

/* Adds the arguments and variables that the policy keeps, and returns the record's flags. */
unsigned policy_put_details(const struct policy *policy, struct writer *writer,
                            char *const *arguments, char **environment);
