#include "schema/libcensus/inspect/recorder/report.h"

#include "linkstamp/base/json.h"
#include "schema/libcensus/inspect/recorder/data_samples.h"
#include "schema/libcensus/inspect/recorder/process_report.h"
#include "schema/libcensus/inspect/recorder/recorder.h"
#include "schema/libcensus/inspect/stacks/job_names.h"
#include "schema/libcensus/inspect/stacks/proc_files.h"

/* The rate comes from a clock that no one sets; the time of day is read once. */
static json_t *describe_clock(void)
{
    static struct clock_pair of_day;
    if (!of_day.ticks)
        of_day = clock_pair_now(CLOCK_REALTIME);
    struct clock_pair now = clock_pair_now(CLOCK_MONOTONIC);
    return must(json_pack("{s:I, s:I, s:f}", "ticks", (json_int_t)of_day.ticks, "nanoseconds",
                          (json_int_t)of_day.nanoseconds, "per_tick",
                          clock_nanoseconds_per_tick(recorder.started, now)));
}

static json_t *list_job_names(void)
{
    AUTO(proc_identity_release) struct proc_identity identity;
    proc_identity_read(getpid(), &identity);
    AUTO(strings_release) struct strings names = {0};
    job_names_list(&identity.job, &names);
    return json_strings(&names);
}

/* The auditor's TLS guard starts some programs a second time, and then the first is no loss. */
static size_t count_unserved(const json_t *processes)
{
    size_t count = recorder.unserved;
    for (size_t i = 0; i < json_array_size(recorder.unstarted); i++) {
        const json_t *first = json_array_get(recorder.unstarted, i);
        bool was_restarted = false;
        for (size_t place = 0; place < json_array_size(processes); place++) {
            const json_t *other = json_array_get(processes, place);
            was_restarted |=
                json_number_in(other, "pid") == json_number_in(first, "pid") &&
                span_equals(json_member(other, "program"), json_member(first, "program"));
        }
        count += !was_restarted;
    }
    return count;
}

bool recorder_report(const char *suffix)
{
    pthread_mutex_lock(&recorder.lock);
    json_t *processes = must(json_copy(recorder.ended));
    for (size_t i = 0; i < recorder.recording_count; i++)
        json_array_append_new(processes, process_report(recorder.recordings[i], false));
    json_t *report = must(
        json_pack("{s:s, s:o, s:o, s:O, s:I, s:b}", "host", proc_host(), "clock", describe_clock(),
                  "processes", processes, "matched", recorder.matched, "unserved",
                  (json_int_t)count_unserved(processes), "has_run_srun", recorder.has_run_srun));
    json_object_set_new(report, "job_names", list_job_names());
    data_samples_describe(report);
    AUTO_FREE char *name = format("%s%s", recorder.name, suffix);
    bool is_written = run_file_write(recorder.directory, name, report);
    json_decref(report);
    pthread_mutex_unlock(&recorder.lock);
    return is_written;
}

void recorder_withdraw(void)
{
    pthread_mutex_lock(&recorder.lock);
    AUTO_FREE char *path =
        format("%s/%s" RUNNING_SUFFIX, recorder.directory, recorder.name ? recorder.name : "");
    unlink(path);
}
