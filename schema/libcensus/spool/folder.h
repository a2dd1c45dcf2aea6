/* The owner's side of the spool folder. docs/formats.md has the protocol. */
#pragma once

#include <sys/types.h>

#include "linkstamp/base/digest.h"
#include "linkstamp/base/error.h"
#include "linkstamp/base/memory.h"
#include "schema/libcensus/spool/scan.h"

#define BATCH_PREFIX "batch-"
#define BATCH_SUFFIX ".census"

enum entry_kind {
    ENTRY_SEGMENT,
    ENTRY_WRITERS_FILE,
    ENTRY_BATCH, /* from a collector that forwards */
    ENTRY_OTHER,
};

enum entry_kind folder_kind(const char *name);

/* A file that has been renamed out of the writers' reach. */
struct segment {
    char *name;
    int fd;        /* negative if the file is gone, or stray */
    bool is_stray; /* no regular file */
    uid_t uid;
    struct digest id;
    bool is_locked; /* then no writer can add to it any more */
    uint64_t size;
};

/* Creates the folder with its mode, unless it exists. */
bool folder_create(const char *path, bool *was_created, struct error *error);

/* Sets or clears the switch that stops every writer. */
bool folder_switch(const char *path, bool is_on, struct error *error);

/* A descriptor for the functions below, or -1. */
int folder_open(const char *path, struct error *error);

/* The names of all entries but the others, by their kind. */
bool folder_list(int folder, struct strings *names, struct error *error);

/* Turns each writer's file into a segment, but for those in a sorted list, which may be NULL. */
bool folder_claim(int folder, const struct strings *spared, struct error *error);

/* Opens a listed file. With `pauses`, it tries to lock writers out, and may use those milliseconds
 * up. */
bool segment_open(int folder, const char *name, unsigned *pauses, struct segment *segment,
                  struct error *error);
void segment_close(struct segment *segment);

typedef void piece_visitor(void *context, const struct piece *piece, uid_t uid);

/* Reads each record and piece of junk, and changes nothing. It goes on past a file that fails. */
bool folder_visit(const char *path, piece_visitor *visit, void *context, struct error *error);

/* The file is whole and on the disk before it has its name. On failure, errno says why. */
bool folder_put_file(const char *folder, const char *name, struct span content);

/*
 * Locks a file of this name, and returns its descriptor; -1 while another process has it. A user's
 * file of that name is moved aside, so that the next try succeeds.
 */
int folder_lock(int folder, const char *name);
