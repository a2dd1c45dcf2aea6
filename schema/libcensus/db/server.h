/* The private PostgreSQL server, which only its owner reaches, for trying libcensus out. */
#pragma once

#include "schema/libcensus/db/db.h"

/* Where the private server and spool live: $XDG_STATE_HOME/libcensus, by default in ~/.local. */
char *server_state_folder(void);

/* The address of one of its databases, whether it runs or not. */
bool server_address(struct db_address *address, const char *database, struct error *error);

/* Creates the server and its database `census` as needed. */
bool server_start(bool *was_running, struct error *error);
bool server_stop(bool *was_running, struct error *error);
