/* Turns records of the Open Source Vulnerability format into the rows of statements/advisories.sql.
 */
#pragma once

#include "linkstamp/base/error.h"
#include "linkstamp/base/memory.h"
#include "schema/libcensus/util/map.h"

/* Records that nothing here can match, by the ecosystem that they name first. */
struct unmatched {
    char *ecosystem;
    size_t count;
};

struct osv_rows {
    const struct strings *systems;
    struct buffer advisories;
    struct buffer events;
    struct map unmatched;
    size_t records;
    size_t ranges;
};

void osv_rows_begin(struct osv_rows *rows, const struct strings *systems);

/* The text is one record, a list of them, or an answer of OSV's service. */
bool osv_rows_add(struct osv_rows *rows, struct span text, struct error *error);

/* Of the files in a directory or an archive. */
bool osv_is_record_file(const char *path);

void osv_rows_release(struct osv_rows *rows);
