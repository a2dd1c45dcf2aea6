/* What contributed to an output, as the fields of a stamp. */
#pragma once

#include "audit/record/writer.h"
#include "linkstamp/wrap/members.h"

/*
 * Adds the output's kind, compilers, libraries and calls to `record`, and to `stamp`, if given, the
 * same without the callers' names. Neither depends on time, user or host, nor on where the current
 * folder lies.
 */
void provenance_put(struct writer *record, struct writer *stamp, struct findings *findings);
