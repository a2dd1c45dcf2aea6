/* A read-only transaction, in which reports see the same data under the same filters. */
#pragma once

#include <jansson.h>

#include "schema/libcensus/report/anonymize.h"

struct report_query {
    PGconn *db;
    bool is_anonymous;
    bool is_sample; /* the data are made up */
    struct anonymizer anonymizer;
};

/* Set `db` and `is_anonymous` first. The release closes `db`. */
bool report_query_begin(struct report_query *query, struct error *error);

/* The same, but it connects by itself, and sets the filters in the object `asked`. */
bool report_query_open(struct report_query *query, json_t *asked, struct error *error);
void report_query_release(struct report_query *query);

/* Sets the filter census.NAME for the queries that follow. */
bool report_query_set_filter(const struct report_query *query, const char *name, const char *value,
                             struct error *error);

PGresult *report_query_run(const struct report_query *query, const char *sql,
                           const char *const *parameters, struct error *error);

/* Tells on stderr of filters that name something unknown, and of advice that is withheld. */
bool report_query_warn(const struct report_query *query, const char *report, struct error *error);

/*
 * Narrows the filter job_id, which holds what was typed, to the job that it means. Returns that
 * job's id for the caller to free; or what was typed, if no job is known by it.
 */
char *report_query_find_job(const struct report_query *query, const char *typed,
                            struct error *error);

/* Sets that filter and narrows it likewise, but fails unless it means one job of one user. */
char *report_query_require_job(const struct report_query *query, const char *typed,
                               struct error *error);
