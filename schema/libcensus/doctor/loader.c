/* Checks of the auditor under this node's loader. */
#include <string.h>

#include "schema/libcensus/doctor/doctor.h"

#define LOADER_OF_32_BITS "/lib/ld-linux.so.2"

enum {
    SLOWDOWN_MAX = 3 /* glibc 2.17 measures about 9 here; noise is far less */
};

/* The probe prints a number and nothing else. */
static bool probe(const struct doctor *doctor, bool is_tracked, const char *preload,
                  uint64_t *nanoseconds, struct error *error)
{
    AUTO_FREE char *output = NULL;
    int status = doctor_run_probe(doctor, is_tracked, preload, &output);
    if (status == 0 && span_to_number(span_of(output), nanoseconds))
        return true;
    return FAIL(error, "a test program ended with status %d and printed '%.*s'", status,
                SPAN_ARGUMENTS(doctor_first_line(output)));
}

/* Counts the probe's libraries that were recorded with their build-id. */
static void count_identified(void *count, const struct piece *piece)
{
    struct file_identity file;
    struct span fields = piece->record.fields;
    for (struct span value; field_next_tagged(&fields, FIELD_OBJECT, &value);)
        *(size_t *)count += field_file(value, &file) && file.build_id.size &&
                            span_contains(span_basename(file.path), SPAN("libprobe-"));
}

static bool is_recorded_once(const struct doctor *doctor, const char *preload, struct error *error)
{
    uint64_t nanoseconds;
    bool has_run = probe(doctor, true, preload, &nanoseconds, error);
    size_t records = doctor_take_records(doctor, RECORD_START, NULL, NULL);
    if (!has_run)
        return false;
    if (records != 1)
        return FAIL(error, "a test program left %zu records, not 1", records);
    return true;
}

bool check_auditor(struct doctor *doctor, struct error *error)
{
    if (!is_recorded_once(doctor, NULL, error))
        return FAIL(error,
                    "%s; make sure that %s has " AUDITOR_NAME " in the folder that this "
                    "loader puts for $LIB, or install libcensus again",
                    error->text, doctor->tracking.folder);
    return PASS(doctor, "the loader finds it through $LIB, and a program is recorded in silence");
}

/* The auditor finds ids and TLS through private members of glibc's link map. */
bool check_link_map(struct doctor *doctor, struct error *error)
{
    uint64_t nanoseconds;
    size_t identified = 0;
    probe(doctor, true, NULL, &nanoseconds, error);
    size_t records = doctor_take_records(doctor, RECORD_START, count_identified, &identified);
    if (records && !identified)
        return FAIL(error, "the auditor cannot read this glibc's list of libraries, and so cannot "
                           "guard their TLS; do not set LD_AUDIT, and get a newer libcensus");
    if (!records)
        return NOTE(doctor, "it was not tried, since the auditor recorded nothing");
    return PASS(doctor, "the auditor finds each library's headers in it");
}

bool check_32_bits(struct doctor *doctor, struct error *error)
{
    if (access(LOADER_OF_32_BITS, X_OK) != 0)
        return PASS(doctor, "this node has no loader for them");
    /* Any 32-bit object will do for the loader to list, and this is the one that we have. */
    AUTO_FREE char *object = format("%s/lib32/" AUDITOR_NAME, doctor->tracking.folder);
    AUTO_FREE char *output = NULL;
    const char *arguments[] = {LOADER_OF_32_BITS, "--list", object, NULL};
    if (doctor_run(doctor, arguments, true, NULL, &output) == 0 && !strstr(output, "ERROR"))
        return PASS(doctor, "their loader finds its auditor through $LIB");
    return FAIL(error,
                "they would print an error: '%.*s'; build with a compiler that has -m32, "
                "and link %s into the folder that their loader puts for $LIB",
                SPAN_ARGUMENTS(doctor_first_line(output)), object);
}

bool check_guard(struct doctor *doctor, struct error *error)
{
    if (!is_recorded_once(doctor, "libprobe-large-tls.so", error) ||
        !is_recorded_once(doctor, "libprobe-aligned-tls.so", error))
        return FAIL(error,
                    "%s; programs such as rustc would fail, so do not set LD_AUDIT on this "
                    "node; see that /proc is mounted and no other auditor is set",
                    error->text);
    return PASS(doctor, "programs with large and with over-aligned TLS run, and are recorded");
}

bool check_call_speed(struct doctor *doctor, struct error *error)
{
    uint64_t plain;
    uint64_t tracked;
    bool has_run =
        probe(doctor, false, NULL, &plain, error) && probe(doctor, true, NULL, &tracked, error);
    doctor_take_records(doctor, RECORD_START, NULL, NULL);
    if (!has_run)
        return FAIL(error, "%s; install libcensus again", error->text);
    double ratio = (double)tracked / (double)(plain ? plain : 1);
    if (ratio > SLOWDOWN_MAX)
        return FAIL(error,
                    "any auditor makes library calls %.0f times slower here; do not set "
                    "LD_AUDIT until glibc has the fix for its bug 15533 (2.35, RHEL 8 and 9)",
                    ratio);
    return PASS(doctor, "library calls take %.1f times as long as untracked", ratio);
}
