/*
 * The directory through which `libcensus run`, its recorders on any node, and `libcensus attach`
 * talk. The files of a recorder begin with HOST.PID.
 */
#pragma once

#include <jansson.h>

#include "audit/record/timing.h"
#include "linkstamp/base/json.h"

#define RUN_DIRECTORY_VARIABLE "LIBCENSUS_RUN_DIRECTORY"

#define PLAN_FILE "plan"         /* JSON: what was asked for, and by whom */
#define REQUESTS_FILE "requests" /* from `attach`, a line each: */
#define RULE_REQUEST "rule "     /* one of the timer's rules follows */
#define RESET_REQUEST "reset"
#define READ_REQUEST "read " /* a suffix follows, under which each recorder writes its report */

/* A recorder's report, in JSON: an earlier state while it runs, and then the final one. */
#define RUNNING_SUFFIX ".running"
#define FINAL_SUFFIX ".final"

/* In the directory of a trace, until the archive is written. Each file is a piece of one thread's.
 */
#define EVENTS_DIRECTORY ".events"
#define RUN_LINK "run"         /* in that: it leads to the run's directory */
#define BALLAST_FILE "ballast" /* and this holds room for the end */
#define EVENTS_FILE_FORMAT \
    "%s/%s.%u.%u" /* that directory, a process's key, the thread, the piece */

enum {
    EVENTS_PIECE_SIZE = 4 << 20, /* after which the next begins */
    POINTERS_IN_A_REMARK = 5,    /* a report lists one more, to show that there are more */
};

/* A reader never sees half of it. False, with errno set, if it cannot be written. */
bool run_file_write(const char *directory, const char *name, const json_t *content);

/* NULL if it is not there. */
json_t *run_file_read(const char *directory, const char *name);

/* Adds the names with this suffix, without that. */
void run_files_list(const char *directory, const char *suffix, struct strings *stems);

/* Of each recorder: its report with this suffix if it has one, else its final or its latest one. */
json_t *run_reports_read(const char *directory, const char *suffix);
