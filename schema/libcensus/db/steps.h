/*
 * Upkeep works in steps: short transactions that take their locks in one order, and never wait for
 * one as long as a second. A step that meets another session lets go of everything, waits
 * for that session, and tries again. In the end it gives way, and its error names the session.
 */
#pragma once

#include "schema/libcensus/db/db.h"

struct step {
    /* A statement; or else a function that sends several. */
    const char *sql;
    const char *const *parameters;
    bool (*run)(PGconn *db, void *context, struct error *error);
    void *context;

    const char *tables;    /* a regular expression for those that it may have to wait for */
    bool excludes_readers; /* of those tables */
    bool stops_loads;
    bool takes_own_locks; /* a migration, which may run before there are any to take */
};

bool step_run(PGconn *db, const struct step *step, struct error *error);

/* Makes all the changes that census_private.change lists for a task. `given` is a JSON object. */
bool steps_run_task(PGconn *db, const char *task, const char *given, struct error *error);

/* Waits for the loads that are under way to end, and holds up none. */
bool steps_await_loads(PGconn *db, struct error *error);

/* Takes the value of --wait, for the rest of this process. NULL leaves the defaults. */
bool steps_set_wait(const char *seconds, struct error *error);
