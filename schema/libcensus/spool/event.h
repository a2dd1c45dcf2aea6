/* A record's fields, checked. Its spans point into the record. */
#pragma once

#include "audit/policy/job.h"
#include "linkstamp/base/digest.h"
#include "schema/libcensus/spool/scan.h"

#define NANOSECONDS_PER_DAY (NANOSECONDS_PER_SECOND * 24 * 60 * 60)

enum {
    EXIT_STATUS_MAX = 255,
    SECONDS_PER_HOUR = 3600,
};

/* What a record of another tool's says in place of the spool's owner and the collector's site. */
struct imported {
    struct digest id; /* of its run or link */
    struct span user;
    struct span cluster;
    uint64_t launches;
    bool is_timed;
    double seconds;
    double core_hours;
};

struct event {
    enum record_kind kind;
    struct span fields;
    uint64_t time;
    uint64_t run_key;   /* for every kind but a link */
    uint64_t processes; /* more than one from a launcher */
    unsigned flags;
    struct span host;
    struct span directory;
    struct span script;
    struct span executable_field;
    struct file_identity executable;
    struct job job;
    struct job_cores cores;
    const struct imported *imported; /* NULL for our own */
};

/* NULL if the piece is a record that can be loaded; else why it cannot. */
const char *event_decode(const struct piece *piece, struct event *event);

/* Whether a later collector may be able to load what this one cannot. */
bool event_is_too_new(const struct piece *piece);

/* Whether it is the start of the process that it names. A launcher's stands for ones elsewhere. */
bool event_is_own_start(const struct event *event);

/* The arguments as a shell would take them, for the caller to free; empty if none were kept. */
char *event_command(const struct event *event);
