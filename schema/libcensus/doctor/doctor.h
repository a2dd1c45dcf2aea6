/*
 * The checks of `libcensus doctor`. They try behaviour, and go by no version number.
 * What they run writes to a spool of their own, and what they load is rolled back.
 */
#pragma once

#include "schema/libcensus/config/tracking.h"
#include "schema/libcensus/spool/event.h"

struct doctor {
    struct settings settings;
    struct tracking tracking;
    const char *loader; /* to run the probe under; NULL for the system's */
    char *scratch;
    char *spool;               /* in `scratch` */
    struct error config_error; /* empty if the configuration could be read */
    struct error remark;       /* a check that passes says here what it found */
    bool is_note;              /* that asks for attention, though tracking works */
};

bool doctor_begin(struct doctor *doctor, const char *loader, struct error *error);
void doctor_release(struct doctor *doctor);

/* Fills the remark, and is true: `return PASS(doctor, ...)`. */
#define PASS(doctor, ...) (error_set(&(doctor)->remark, false, __VA_ARGS__), true)
#define NOTE(doctor, ...) ((doctor)->is_note = true, PASS(doctor, __VA_ARGS__))

/* Writes a file in the scratch folder. */
bool doctor_write(const char *path, const char *text, struct error *error);

/* Like command_run, tracked into the doctor's spool or not at all, with `preload` if given. */
int doctor_run(const struct doctor *doctor, const char *const *arguments, bool is_tracked,
               const char *preload, char **output);

/* Runs the probe so. `preload` is the name of one of its libraries. */
int doctor_run_probe(const struct doctor *doctor, bool is_tracked, const char *preload,
                     char **output);

#define ANY_RECORD ((enum record_kind)0)

/* Empties the doctor's spool. Counts its records of this kind, and calls any `visit` for each. */
size_t doctor_take_records(const struct doctor *doctor, enum record_kind kind,
                           void (*visit)(void *, const struct piece *), void *context);

/* The first line of a program's output. */
struct span doctor_first_line(const char *output);

/* node.c */
bool check_configuration(struct doctor *doctor, struct error *error);
bool check_installation(struct doctor *doctor, struct error *error);
bool check_spool(struct doctor *doctor, struct error *error);
bool check_credentials(struct doctor *doctor, struct error *error);

/* loader.c */
bool check_auditor(struct doctor *doctor, struct error *error);
bool check_link_map(struct doctor *doctor, struct error *error);
bool check_32_bits(struct doctor *doctor, struct error *error);
bool check_guard(struct doctor *doctor, struct error *error);
bool check_call_speed(struct doctor *doctor, struct error *error);

/* compiler.c */
bool check_link(struct doctor *doctor, struct error *error);
bool check_compiler(struct doctor *doctor, const char *command, struct error *error);

/* neighbours.c */
bool check_security_policy(struct doctor *doctor, struct error *error);
bool check_ccache(struct doctor *doctor, struct error *error);

/* flow.c */
bool check_database(struct doctor *doctor, struct error *error);
bool check_record(struct doctor *doctor, struct error *error);
