/* From the options of `libcensus run` to what its recorders are told. */
#pragma once

#include "linkstamp/base/error.h"
#include "schema/libcensus/inspect/timing/run_directory.h"

/* The values of the options that give names a mode, as they were typed. Start from all zero. */
struct mode_choices {
    struct strings patterns[MODE_TRACED + 1];
};

bool mode_choices_are_given(const struct mode_choices *choices);

/* Adds the timer's rules, each after `prefix`. Where patterns overlap, the longer one decides. */
void mode_choices_print(FILE *stream, const struct mode_choices *choices, const char *prefix);

void mode_choices_release(struct mode_choices *choices);

struct timing_options {
    struct mode_choices modes; /* with a trace, all that is timed is traced */
    struct strings counters;
    const char *data_event; /* or NULL */
    const char *trace;      /* its directory, or NULL */
    bool has_regions;
};

/* Whether more is asked for than counts. */
bool timing_is_wanted(const struct timing_options *options);

/* A counter that this machine lacks is left out, with a warning. */
json_t *plan_make(const struct timing_options *options, struct error *error);
