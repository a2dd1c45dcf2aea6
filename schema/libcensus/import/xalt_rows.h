/* XALT's records as the rows of links and runs. */
#pragma once

#include "linkstamp/base/json.h"
#include "schema/libcensus/rows/batch.h"

/* What a record is about. */
struct xalt_keys {
    struct digest record; /* the same for each copy of it */
    struct digest run;    /* all zeros for a link */
};

/* NULL, or why the record cannot be loaded. */
const char *xalt_identify(const json_t *record, struct xalt_keys *keys);

/* Each is false if the site's policy leaves the record out. */
bool xalt_add_link(struct batch *batch, const json_t *record, const struct xalt_keys *keys);

/* `is_counted` says that the run's other record was loaded. */
bool xalt_add_run(struct batch *batch, const json_t *record, const struct xalt_keys *keys,
                  bool is_counted);

/* `day` is its run's, counted from 1970. */
void xalt_add_package(struct batch *batch, const json_t *record, const struct xalt_keys *keys,
                      uint64_t day);
