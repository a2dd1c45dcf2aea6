/* Works out what contributed to an output, as the fields of a stamp. */
#pragma once

#include "audit/record/writer.h"
#include "linkstamp/elf/binary.h"
#include "linkstamp/wrap/arguments.h"
#include "linkstamp/wrap/trace.h"

/*
 * Adds the output's kind, compilers and libraries. The result depends on neither time, user nor
 * host, nor on where `directory`, the current folder, lies.
 */
void provenance_put(struct writer *writer, const struct link_request *request,
                    const struct binary *output, struct trace *trace, const char *directory);
