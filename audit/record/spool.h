/* The writer's side of the spool. docs/formats.md has the protocol. */
#pragma once

#include <sys/types.h>

#include "audit/base/span.h"

#define SPOOL_DEFAULT "/var/spool/libcensus"
#define SPOOL_VARIABLE "LIBCENSUS_SPOOL"

/* A writer's file is <uid>-<number>.records. The collector touches no other kind of name. */
#define SPOOL_FILE_SUFFIX ".records"

/* A file of this name, owned by root or the spool's owner, switches every writer off. */
#define SPOOL_SWITCH_NAME "tracking-off"

enum {
    SPOOL_PATH_MAX = 512, /* the longest folder name is one less */
    SPOOL_FOLDER_MODE = 03733,
    SPOOL_FILE_MODE = 0640,
    SPOOL_FILES_PER_USER = 8,
    SPOOL_FILE_SIZE_MAX = 128 << 20,
};

bool spool_is_switched_off(struct span folder);

/*
 * Appends a record to a file of `uid`, which is the caller's effective one, with one write. It
 * never waits, raises no signal, prints nothing and keeps no descriptor. False if the record was
 * dropped.
 */
bool spool_append(struct span folder, uid_t uid, struct span record);
