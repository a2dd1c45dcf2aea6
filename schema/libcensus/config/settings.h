/* The settings in force for a command: from the environment, else the file, else the defaults. */
#pragma once

#include "audit/policy/config.h"
#include "schema/libcensus/db/db.h"

#define DB_VARIABLE "LIBCENSUS_DB"

struct settings {
    const char *path;
    char *text; /* NULL where there is no file */
    size_t size;
    char *spool;
    bool spool_is_local; /* chosen here, so that a writer would not find it by itself */
    const char *cluster;
    char *values[CONFIG_KEY_COUNT]; /* as [site] gives them; NULL where it does not */
};

/*
 * Reads the file at `path`, or with NULL the usual one. Mistakes in it are passed over.
 * The settings are filled in even where the file cannot be read.
 */
bool settings_read(struct settings *settings, const char *path, struct error *error);

/* Like settings_read for the usual file, but fails at its first mistake. */
bool settings_load(struct settings *settings, struct error *error);
void settings_release(struct settings *settings);

bool settings_address(const struct settings *settings, struct db_address *address,
                      struct error *error);
PGconn *settings_connect(const struct settings *settings, struct error *error);

/* The spool that `db start` makes for a user whose machine has none. */
char *settings_private_spool(void);
