/* A connection to PostgreSQL, whose failures become one line with a way out. */
#pragma once

#include <libpq-fe.h>

#include "linkstamp/base/error.h"
#include "linkstamp/base/memory.h"

struct db_address {
    char *connection; /* for libpq */
    char *origin;     /* where that was set; NULL for the private server */
};

void db_address_release(struct db_address *address);

/* One option of a connection string, for the caller to free; NULL if it is not set there. */
char *db_option(const char *connection, const char *keyword);

PGconn *db_connect(const struct db_address *address, struct error *error);
void db_release(PGconn **db);
void db_result_release(PGresult **result);

/* `parameters` ends with NULL. With none at all, `sql` may hold several statements. */
PGresult *db_query(PGconn *db, const char *sql, const char *const *parameters, struct error *error);
bool db_execute(PGconn *db, const char *sql, const char *const *parameters, struct error *error);

/* Starts statements, and returns at once. The next use of the connection must be db_await. */
bool db_send(PGconn *db, const char *sql, struct error *error);

/* Waits for all that db_send has started, if anything. */
bool db_await(PGconn *db, struct error *error);

/* The first value of the result, for the caller to free; empty if there is none. */
char *db_value(PGconn *db, const char *sql, const char *const *parameters, struct error *error);

/* Adds the first value of each row, and sorts the list. */
bool db_sorted_values(PGconn *db, const char *sql, struct strings *strings, struct error *error);

#define DB_PARAMETERS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Runs a COPY FROM STDIN with these rows. */
bool db_copy(PGconn *db, const char *sql, struct span rows, struct error *error);
