/* A read-only transaction, in which reports see the same data under the same filters. */
#pragma once

#include "schema/libcensus/report/anonymize.h"

struct inquiry {
    PGconn *db;
    bool is_anonymous;
    bool is_sample; /* the data are made up */
    struct anonymizer anonymizer;
};

/* Set `db` and `is_anonymous` first. The release closes `db`. */
bool inquiry_begin(struct inquiry *inquiry, struct error *error);
void inquiry_release(struct inquiry *inquiry);

/* Sets the filter census.NAME for the queries that follow. */
bool inquiry_ask(const struct inquiry *inquiry, const char *name, const char *value,
                 struct error *error);

PGresult *inquiry_query(const struct inquiry *inquiry, const char *sql,
                        const char *const *parameters, struct error *error);
