/*
 * The stamp in a binary: an id in an allocated note, and the provenance, as compressed record
 * fields, in a note that is not loaded. docs/formats.md describes both.
 */
#pragma once

#include "linkstamp/base/digest.h"
#include "linkstamp/elf/binary.h"

enum {
    PROVENANCE_SIZE_MAX = 4 << 20 /* unpacked */
};

/* How sure it is that a library is part of the output: the value of FIELD_EVIDENCE. */
#define EVIDENCE_TRACED "traced"     /* the linker took these members, and dropped none */
#define EVIDENCE_SYMBOLS "symbols"   /* it dropped unused code; the output shows these remain */
#define EVIDENCE_INFERRED "inferred" /* it did not say; the symbols call for these */
#define EVIDENCE_UNCONFIRMED "unconfirmed" /* it took them, and may have dropped them again */
#define EVIDENCE_NEEDED "needed"           /* the output names this shared library */

/*
 * Stamps a fresh output that was linked with the id note, and gives the id. The file is whole at
 * every step. False if it got no id.
 */
bool stamp_write(const struct binary *output, struct span provenance, struct digest *id);

/* Unpacks the provenance, for the caller to free. It is NULL where the binary has none. */
bool stamp_read(const struct binary *binary, char **provenance, size_t *size, struct error *error);

/* The same for the content of a stamp's note. `path` is for the error. */
bool stamp_unpack(struct span note, const char *path, char **provenance, size_t *size,
                  struct error *error);

/* Whether its fields are whole, and each of its libraries has a path. */
bool provenance_is_sound(struct span provenance);

/* Sets the flags that the start hook gives its record, if the output has that hook. */
void stamp_write_hook_flags(const struct binary *output, uint32_t flags);
