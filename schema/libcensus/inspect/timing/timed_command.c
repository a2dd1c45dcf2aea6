#include "schema/libcensus/inspect/timing/timed_command.h"

#include <signal.h>

#include "linkstamp/base/command.h"
#include "linkstamp/base/path.h"
#include "linkstamp/base/text.h"
#include "schema/libcensus/inspect/per_rank.h"
#include "schema/libcensus/inspect/programs.h"
#include "schema/libcensus/inspect/timing/runs.h"
#include "schema/libcensus/inspect/timing/trace_directory.h"

static bool write_plan(const char *directory, json_t *plan, char **command,
                       const char *const *variables, struct error *error)
{
    json_t *environment = must(json_object());
    for (; *variables; variables++)
        if (getenv(*variables))
            json_object_set_new(environment, *variables, json_string(getenv(*variables)));
    json_object_set_new(plan, "environment", environment);
    AUTO(buffer_release) struct buffer line = {0};
    buffer_open(&line);
    for (; *command; command++) {
        text_print_shell_word(line.stream, span_of(*command));
        fputs(command[1] ? " " : "", line.stream);
    }
    json_object_set_new(plan, "command", json_bytes(buffer_span(&line)));
    if (run_file_write(directory, PLAN_FILE, plan))
        return true;
    error_set(error, false, "cannot write in %s: %m; set XDG_STATE_HOME to another directory",
              directory);
    trace_directory_abandon(plan);
    return false;
}

static bool finish_trace(const char *directory, bool is_for_people)
{
    struct error error;
    AUTO_FREE char *remark = NULL;
    if (!trace_directory_finish(directory, &remark, &error)) {
        print_warning("%s", error.text);
        return false;
    }
    if (*remark)
        print_warning("%s", remark);
    if (is_for_people)
        print_warning("the trace is %s%straces.otf2", directory,
                      span_ends_with(span_of(directory), SPAN("/")) ? "" : "/");
    return true;
}

bool timed_command_run(char **command, const struct timing_options *options,
                       const char *const *variables, const struct presentation *presentation,
                       int *status, struct error *error)
{
    AUTO_FREE char *recorder = recorder_find(error);
    json_auto_t *plan = recorder ? plan_make(options, error) : NULL;
    if (!plan)
        return false;
    AUTO(scratch_remove) char *directory = run_directory_create(per_rank_is_needed(command), error);
    if (!directory ||
        (options->trace && !trace_directory_prepare(options->trace, directory, plan, error)) ||
        !write_plan(directory, plan, command, variables, error))
        return false;

    AUTO(strings_release) struct strings words = {0};
    per_rank_insert(command, (const char *const[]){recorder, directory, NULL}, &words);
    if (!command_run_in_foreground(words.items, status, error))
        print_warning("%s", error->text);
    signal(SIGXFSZ, SIG_IGN);
    json_auto_t *reports = run_reports_read(directory, FINAL_SUFFIX);
    if (!json_array_size(reports)) { /* the cause has been printed */
        trace_directory_abandon(plan);
        return true;
    }
    presentation_print(stderr, presentation, plan, reports, true);
    if (options->trace && !finish_trace(options->trace, presentation->is_for_people))
        free(TAKE(directory)); /* it stays for `libcensus trace finish` */
    return true;
}
