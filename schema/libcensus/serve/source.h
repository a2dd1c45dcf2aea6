/* Runs the page's queries. Each has a connection of its own, so a database that was away needs no
 * recovery. */
#pragma once

#include <pthread.h>

#include "schema/libcensus/config/settings.h"
#include "schema/libcensus/report/page_tables.h"
#include "schema/libcensus/util/map.h"

struct source {
    const struct settings *settings;
    uint64_t seconds_max; /* of one query */
    bool is_anonymous;

    pthread_mutex_t mutex; /* for these two */
    struct anonymizer anonymizer;
    struct map originals; /* of the pseudonyms that links may hold */
};

/* Checks, where the database answers, that its role may see what --anonymize needs. */
bool source_check(struct source *source, struct error *error);

/* Any thread may call it. Where pseudonyms are given, the filters must use them too. */
PGresult *source_query(struct source *source, const struct page_table *table, json_t *filters,
                       struct error *error);
