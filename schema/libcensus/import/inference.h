/* What a scan reads out of a binary's symbols and strings. */
#pragma once

#include "linkstamp/signatures/embedded.h"
#include "schema/libcensus/db/db.h"
#include "schema/libcensus/rows/shared_rows.h"

/* Start from all zero. */
struct inference {
    struct signatures signatures; /* of applications */
    struct embedded_search embedded;
    struct strings archives;
    struct name_table
        definers; /* for each symbol, the first archive in a chain of those that define it */
    struct definer *chains;
    size_t chain_count;
};

/* Takes the site's and the built-in signatures from the database. */
bool inference_begin(struct inference *inference, PGconn *db, struct error *error);

/* Reads the indexes of the archives that the scans of this cluster have found. */
bool inference_learn_archives(struct inference *inference, PGconn *db, const char *cluster,
                              struct error *error);

/* Whether the binary is to be compared with those archives. */
bool inference_needs_archives(const struct binary *binary);

void inference_stage_signatures(struct inference *inference, struct batch *batch,
                                const struct binary *binary, struct digest file_id);

/* Stages the set of the libraries that seem to be inside it, beyond those that its stamp lists. */
struct digest inference_stage_contents(struct inference *inference, struct batch *batch,
                                       const struct binary *binary, struct span provenance);

void inference_release(struct inference *inference);
