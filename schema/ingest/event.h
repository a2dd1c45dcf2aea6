/* A record's fields, checked. Its spans point into the record. */
#pragma once

#include "audit/policy/job.h"
#include "schema/ingest/scan.h"

struct event {
    enum record_kind kind;
    struct span fields;
    uint64_t time;
    uint64_t run_key;   /* for every kind but a link */
    uint64_t processes; /* more than one from a launcher */
    unsigned flags;
    struct span host;
    struct span directory;
    struct span executable_field;
    struct file_identity executable;
    struct job job;
};

/* NULL if the piece is a record that can be loaded; else why it cannot. */
const char *event_decode(const struct piece *piece, struct event *event);

/* The arguments as a shell would take them, for the caller to free; empty if none were kept. */
char *event_command(const struct event *event);
