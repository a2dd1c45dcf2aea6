#include "schema/libcensus/inspect/timing/attach.h"

#include <fcntl.h>
#include <string.h>

#include "audit/base/pattern.h"
#include "linkstamp/base/path.h"
#include "linkstamp/base/text.h"
#include "schema/libcensus/inspect/stacks/proc_files.h"
#include "schema/libcensus/inspect/timing/runs.h"

#define HOW_TO_START "A run must have been started by 'libcensus run' with --time or the like"

enum {
    STEP_MICROSECONDS = 20000,
    PATIENCE_STEPS = 750,
    PRIVATE_MODE = 0600,
};

static bool is_of_job(const char *directory, const char *job)
{
    json_auto_t *reports = run_reports_read(directory, FINAL_SUFFIX);
    size_t i;
    const json_t *name;
    json_array_foreach (json_object_get(json_array_get(reports, 0), "job_names"), i, name)
        if (span_equals(json_span(name), span_of(job)))
            return true;
    return false;
}

static void list_choices(const struct strings *directories)
{
    for (size_t i = 0; i < directories->count; i++) {
        json_auto_t *plan = run_file_read(directories->items[i], PLAN_FILE);
        AUTO_FREE char *line =
            format("  %s  %s", basename(directories->items[i]), json_text_in(plan, "command"));
        text_print_visible(stderr, span_of(line));
        fputc('\n', stderr);
    }
}

char *attach_find_run(const char *job, const char *pid_or_name, struct error *error)
{
    uint64_t pid;
    if (span_to_number(span_of(pid_or_name), &pid)) {
        char *directory = pid && pid <= INT32_MAX ? run_directory_of((pid_t)pid) : NULL;
        if (!directory)
            error_set(error, false, "process %s is in no run of yours on this node. " HOW_TO_START,
                      pid_or_name);
        return directory;
    }
    AUTO(strings_release) struct strings all = {0};
    AUTO(strings_release) struct strings fitting = {0};
    runs_list(&all);
    for (size_t i = 0; i < all.count; i++)
        if ((!pid_or_name || strcmp(basename(all.items[i]), pid_or_name) == 0) &&
            (!job || is_of_job(all.items[i], job)))
            strings_add(&fitting, span_of(all.items[i]));
    if (fitting.count == 1)
        return must(strdup(fitting.items[0]));
    list_choices(&fitting);
    if (fitting.count)
        error_set(error, false, "these runs fit; name one, as in: libcensus attach %s",
                  basename(fitting.items[0]));
    else
        error_set(error, false, "you have no such run. " HOW_TO_START);
    return NULL;
}

static bool send_requests(const char *directory, struct span lines, struct error *error)
{
    AUTO_FREE char *path = format("%s/" REQUESTS_FILE, directory);
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, PRIVATE_MODE);
    return (fd >= 0 && write_all(fd, lines)) || FAIL(error, "cannot write %s: %m", path);
}

static bool have_all_answered(const char *directory, const char *suffix)
{
    AUTO(strings_release) struct strings recorders = {0};
    AUTO(strings_release) struct strings done = {0};
    run_files_list(directory, RUNNING_SUFFIX, &recorders);
    run_files_list(directory, FINAL_SUFFIX, &done);
    run_files_list(directory, suffix, &done);
    for (size_t i = 0; i < recorders.count; i++)
        if (!strings_contain_sorted(&done, recorders.items[i]))
            return false;
    return true;
}

static json_t *take_answers(const char *directory, const char *suffix)
{
    json_t *reports = run_reports_read(directory, suffix);
    AUTO(strings_release) struct strings stems = {0};
    run_files_list(directory, suffix, &stems);
    for (size_t i = 0; i < stems.count; i++) {
        AUTO_FREE char *path = format("%s/%s%s", directory, stems.items[i], suffix);
        unlink(path);
    }
    return reports;
}

static size_t count_with(const json_t *reports, const char *key)
{
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(reports); i++)
        count += json_true_in(json_array_get(reports, i), key);
    return count;
}

static void warn_unless_matched(const json_t *reports, const char *typed)
{
    struct span list = span_of(typed);
    for (struct span pattern; pattern_next(&list, &pattern);) {
        AUTO_FREE char *key = text_from_bytes(pattern);
        bool has_matched = false;
        for (size_t i = 0; i < json_array_size(reports); i++)
            has_matched |=
                json_true_in(json_object_get(json_array_get(reports, i), "matched"), key);
        if (!has_matched)
            print_warning("nothing matches '%s' so far. A function can be switched only if the run "
                          "has named it, if only with --standby",
                          key);
    }
}

bool attach_to(const char *directory, const struct mode_choices *modes, bool resets,
               const struct presentation *presentation, struct error *error)
{
    json_auto_t *plan = run_file_read(directory, PLAN_FILE);
    if (!plan)
        return FAIL(error, "that run has ended");
    if (modes->patterns[MODE_TRACED].count && !json_object_get(plan, "events"))
        return FAIL(error, "that run has no trace; it must be started with --trace DIR");
    AUTO_FREE char *before = format(".before.%s.%d", proc_host(), getpid());
    AUTO_FREE char *after = format(".after.%s.%d", proc_host(), getpid());
    AUTO(buffer_release) struct buffer lines = {0};
    mode_choices_print(buffer_open(&lines), modes, RULE_REQUEST);
    if (resets)
        fprintf(lines.stream, READ_REQUEST "%s\n" RESET_REQUEST "\n", before);
    fprintf(lines.stream, READ_REQUEST "%s\n", after);
    if (!send_requests(directory, buffer_span(&lines), error))
        return false;
    for (int step = 0; step < PATIENCE_STEPS && !have_all_answered(directory, after); step++)
        usleep(STEP_MICROSECONDS);

    json_auto_t *earlier = take_answers(directory, before);
    json_auto_t *reports = take_answers(directory, after);
    size_t silent = count_with(reports, "is_stale");
    if (silent == json_array_size(reports))
        return FAIL(error,
                    "that run does not answer; it has ended, is stopped, or has not yet begun");
    for (enum timing_mode mode = MODE_OFF; mode <= MODE_TRACED; mode++)
        for (size_t i = 0; i < modes->patterns[mode].count; i++)
            warn_unless_matched(reports, modes->patterns[mode].items[i]);
    if (resets || !mode_choices_are_given(modes))
        presentation_print(stdout, presentation, plan, resets ? earlier : reports, false);
    else if (silent)
        print_warning("%zu of %zu recorders have not answered", silent, json_array_size(reports));
    return true;
}
