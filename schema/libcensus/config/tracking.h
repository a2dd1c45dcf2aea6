/* The variables that turn tracking on. */
#pragma once

#include "schema/libcensus/config/settings.h"

#define AUDITOR_NAME "libcensus-audit.so"

enum {
    TRACKING_VARIABLES_MAX = 8
};

struct tracking_variable {
    const char *name;
    char *value;
    bool is_list;    /* the value goes in front of the variable's other items */
    bool is_setting; /* the user's or the site's own choice, which turning off leaves alone */
};

struct tracking {
    char *folder; /* the installed lib/libcensus */
    struct tracking_variable variables[TRACKING_VARIABLES_MAX];
    size_t count;
};

bool tracking_describe(struct tracking *tracking, const struct settings *settings,
                       struct error *error);

static inline const struct tracking_variable *tracking_auditor(const struct tracking *tracking)
{
    return &tracking->variables[0];
}

/* False where a mount with noexec or a security policy would make the loader refuse it. */
bool tracking_may_map_auditor(const struct tracking *tracking);

/* Puts the wrappers of srun and its like on PATH too. */
void tracking_add_launchers(struct tracking *tracking);

void tracking_release(struct tracking *tracking);

/* The variable's present value, turned on or off; NULL for unset. It is the caller's to free. */
char *tracking_value(const struct tracking_variable *variable, bool is_on);
