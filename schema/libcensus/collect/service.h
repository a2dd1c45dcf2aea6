/* The collector, for one pass or until it is stopped. */
#pragma once

#include "schema/libcensus/rows/batch.h"

/* `forward` is a folder, or NULL for the database. */
bool service_pass_once(const char *forward, struct error *error);

/* It fails only where its first settings do. Later failures are logged, and tried again. */
bool service_run(const char *forward, unsigned interval, struct error *error);

void tally_print(FILE *stream, const char *verb, const struct tally *tally);
