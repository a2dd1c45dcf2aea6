/* The one file that calls libdwarf. It builds with the API of 2021 and with that of 0.x and 2.x. */
#pragma once

#include "linkstamp/elf/binary.h"
#include "linkstamp/elf/effort.h"

/* `language` is NULL where the unit names none that is known here. */
typedef void unit_visitor(void *context, const char *producer, const char *language);

/* Reads the first entry of each compilation unit of a linked file, and notes what it cannot. */
void dwarf_units_visit(const struct binary *binary, struct effort *effort, unit_visitor *visit,
                       void *context);
