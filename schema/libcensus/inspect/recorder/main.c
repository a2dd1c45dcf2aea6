/*
 * Runs a command for `libcensus run`, and keeps what the timers in its processes measure. So that
 * outlives a process that is killed.
 *
 * usage: recorder DIRECTORY COMMAND...
 */
#include <errno.h>
#include <signal.h>

#include "linkstamp/base/command.h"
#include "schema/libcensus/inspect/recorder/data_samples.h"
#include "schema/libcensus/inspect/recorder/follow.h"
#include "schema/libcensus/inspect/recorder/listener.h"
#include "schema/libcensus/inspect/recorder/recorder.h"
#include "schema/libcensus/inspect/recorder/report.h"
#include "schema/libcensus/inspect/recorder/requests.h"
#include "schema/libcensus/inspect/stacks/proc_files.h"

enum {
    OWN_ARGUMENTS = 2
};

/* Some launchers hand few variables to other nodes. */
static void set_variables(void)
{
    const char *name;
    const json_t *value;
    json_object_foreach (json_object_get(recorder.plan, "environment"), name, value)
        setenv(name, json_string_value(value), true);
    setenv(RUN_DIRECTORY_VARIABLE, recorder.directory, true);
}

static bool prepare(struct error *error)
{
    recorder.plan = run_file_read(recorder.directory, PLAN_FILE);
    if (!recorder.plan)
        return FAIL(error,
                    "nothing is measured on %s, since it cannot read %s; set XDG_STATE_HOME "
                    "to a directory that the nodes share",
                    proc_host(), recorder.directory);
    recorder.name = format("%s.%d", proc_host(), getpid());
    recorder.started = clock_pair_now(CLOCK_MONOTONIC);
    recorder.ended = must(json_array());
    recorder.unstarted = must(json_array());
    recorder.matched = must(json_object());
    fputs(json_text_in(recorder.plan, "rules"), buffer_open(&recorder.rules));
    recorder.first_rules_size = buffer_span(&recorder.rules).size;
    data_samples_start(json_object_get(recorder.plan, "data"));
    if (!listener_start(error))
        return false;
    set_variables();
    if (!requests_start())
        print_warning("cannot start a thread, so `libcensus attach` will get no answer");
    return true;
}

static void report_at_end(void)
{
    if (recorder_report(FINAL_SUFFIX))
        return;
    AUTO_FREE char *ballast = format("%s/" BALLAST_FILE, json_text_in(recorder.plan, "events"));
    if (json_object_get(recorder.plan, "events"))
        unlink(ballast);
    if (!recorder_report(FINAL_SUFFIX))
        print_warning("cannot write the times to %s: %m", recorder.directory);
}

int main(int count, char **arguments)
{
    program_invocation_short_name = "libcensus";
    struct error error;
    if (count <= OWN_ARGUMENTS)
        return error_exit_status(FAIL_USAGE(&error, "this program is for libcensus run"), &error);
    recorder.directory = arguments[1];
    bool is_prepared = prepare(&error);
    if (!is_prepared)
        print_warning("%s", error.text);
    int status;
    if (!command_run_in_foreground(arguments + OWN_ARGUMENTS, &status, &error)) {
        print_warning("%s", error.text);
        recorder_withdraw();
    } else if (is_prepared) {
        signal(SIGXFSZ, SIG_IGN);
        recordings_finish();
        report_at_end();
    }
    command_exit_like(status);
}
