/* The owner's side of the spool folder. docs/formats.md has the protocol. */
#pragma once

#include <sys/types.h>

#include "linkstamp/base/digest.h"
#include "linkstamp/base/error.h"
#include "linkstamp/base/memory.h"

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

/* The names of all segments, then those of all writers' files. */
bool folder_list(int folder, struct strings *names, struct error *error);

/* Turns each writer's file into a segment, and lists all segments. */
bool folder_claim(int folder, struct strings *segments, struct error *error);

/* Opens a listed file. With `lock`, tries for a moment to lock writers out. */
bool segment_open(int folder, const char *name, bool lock, struct segment *segment,
                  struct error *error);
void segment_close(struct segment *segment);
