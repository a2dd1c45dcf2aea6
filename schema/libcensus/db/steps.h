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

/* Work that one statement does step by step. */
struct counted_steps {
    const char *total_sql; /* counts what there is to do */
    const char *step_sql;  /* returns how much of that it has done; NULL if nothing was left */
    const char *unit;
    const char *tables;
};

/* Shows its progress. It ends once the total is done twice over, since loads may go on adding to
 * it. */
bool steps_run_counted(PGconn *db, const struct counted_steps *work, struct error *error);

/* Waits for the loads that are under way to end, and holds up none. */
bool steps_await_loads(PGconn *db, struct error *error);

/* Takes the value of --wait, for the rest of this process. NULL leaves the defaults. */
bool steps_set_wait(const char *seconds, struct error *error);
