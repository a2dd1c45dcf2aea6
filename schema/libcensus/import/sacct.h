/* Slurm's accounting: how jobs and steps ended, and the cores that they had. */
#pragma once

#include "schema/libcensus/db/db.h"

struct sacct_tally {
    uint64_t jobs;    /* that have ended */
    uint64_t stored;  /* of those: the ones with runs */
    uint64_t unclear; /* lines whose id is not the one that the job's processes saw */
};

/* What sacct prints of the jobs since a day, for the caller to free. */
char *sacct_ask(const char *since, struct error *error);

/* Stores the lines of `sacct --parsable2`. A bad one changes nothing. `name` is for errors. */
bool sacct_import(PGconn *db, const char *cluster, const char *name, struct span text,
                  struct sacct_tally *tally, struct error *error);
