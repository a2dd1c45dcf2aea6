/*
 * The work of `libcensus stacks`, and of backtraces. It is a program of its own, since libdw has
 * the same names as libdwarf, and a crashing process should not wait for libpq to load.
 */
#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "audit/base/pattern.h"
#include "audit/record/stack_request.h"
#include "linkstamp/base/options.h"
#include "linkstamp/base/typed.h"
#include "schema/libcensus/inspect/stacks/answers.h"
#include "schema/libcensus/inspect/stacks/crash_file.h"
#include "schema/libcensus/inspect/stacks/job_processes.h"
#include "schema/libcensus/inspect/stacks/merged_json.h"
#include "schema/libcensus/inspect/stacks/nodes.h"
#include "schema/libcensus/inspect/stacks/print.h"
#include "schema/libcensus/inspect/stacks/proc_files.h"
#include "schema/libcensus/inspect/stacks/request.h"
#include "schema/libcensus/inspect/stacks/sample.h"

enum {
    SAMPLES_MAX = 1000,
    SECONDS_MAX = 3600,
    JOB_ID_SIZE_MAX = 255,
    FILE_MEBIBYTES_MAX = 64,
};

enum format {
    FORMAT_TEXT,
    FORMAT_JSON,
    FORMAT_FOLDED,
};

struct options {
    const char *own_path;
    const char *job;
    const char *launcher;
    const char *samples;
    const char *interval;
    const char *timeout;
    const char **operands;
    bool is_local;
    bool is_for_launcher;
    bool lists_all;
    size_t format;
    struct sampling sampling;
    double seconds;
};

static void options_release(struct options *options)
{
    free(options->operands);
}

static bool read_seconds(const char *option, const char *word, double *seconds, struct error *error)
{
    char *end;
    *seconds = strtod(word, &end);
    if ((*end && strcmp(end, "s") != 0) || !(*seconds > 0 && *seconds <= SECONDS_MAX))
        return FAIL_USAGE(error, "%s takes seconds, above 0 and up to %d, and not '%s'", option,
                          SECONDS_MAX, word);
    return true;
}

/* The id goes to launchers, some of which hand it to a shell. */
static bool is_job_id(const char *id)
{
    for (const char *letter = id; *letter; letter++)
        if (isascii(*letter) && !isalnum(*letter) && !strchr("._-+[]", *letter))
            return false;
    return *id && *id != '-' && strlen(id) <= JOB_ID_SIZE_MAX;
}

static bool parse(char **words, struct options *options, struct error *error)
{
    const char *format_name = "text";
    const struct cli_option known[] = {
        OPTION_VALUE("--job", &options->job),
        OPTION_FLAG("--local", &options->is_local),
        OPTION_VALUE("--samples", &options->samples),
        OPTION_VALUE("--interval", &options->interval),
        OPTION_VALUE("--timeout", &options->timeout),
        OPTION_VALUE("--format", &format_name),
        OPTION_FLAG("--full", &options->sampling.is_full),
        OPTION_FLAG("--processes", &options->lists_all),
        OPTION_VALUE("--launcher", &options->launcher),
        OPTION_FLAG("--for-launcher", &options->is_for_launcher),
        {0},
    };
    size_t room;
    options->operands = cli_operand_room(words, &room);
    if (!cli_parse(&(struct cli_syntax){"stacks", known, options->operands, room}, words, error) ||
        !cli_choose("format", format_name, CHOICES("text", "json", "folded"), &options->format,
                    error) ||
        !cli_count("--samples", options->samples, SAMPLES_MAX, &options->sampling.samples, error) ||
        !read_seconds("--interval", options->interval, &options->sampling.interval, error) ||
        !read_seconds("--timeout", options->timeout, &options->seconds, error))
        return false;
    if (!options->job == !options->operands[0])
        return FAIL_USAGE(
            error, "name either a job, or pids and files, as in: libcensus stacks --job 1234");
    if (options->job && !is_job_id(options->job))
        return FAIL_USAGE(error, "'%s' is no job's id", options->job);
    return true;
}

static bool ask_nodes(const struct options *options, struct merged *merged, struct error *error)
{
    const char *words[] = {
        options->own_path, "--for-launcher", "--local",    "--job",           options->job,
        "--samples",       options->samples, "--interval", options->interval,
    };
    const struct sampling *sampling = &options->sampling;
    struct asking asking = {
        .job = options->job,
        .launcher = options->launcher,
        .seconds = options->seconds + (double)(sampling->samples - 1) * sampling->interval,
    };
    for (size_t i = 0; i < COUNT_OF(words); i++)
        strings_add(&asking.command, span_of(words[i]));
    if (sampling->is_full)
        strings_add(&asking.command, SPAN("--full"));
    if (options->lists_all)
        strings_add(&asking.command, SPAN("--processes"));
    bool is_asked = nodes_ask(&asking, merged, error);
    strings_release(&asking.command);
    return is_asked;
}

static bool add_file(const char *path, bool is_full, struct merged *merged, struct error *error)
{
    AUTO_FREE char *text = typed_text_read(path, FILE_MEBIBYTES_MAX, error);
    if (!text)
        return false;
    struct span content = pattern_trim(span_of(text));
    bool is_added = span_starts_with(content, SPAN("{"))
                        ? merged_add_json(merged, content)
                        : crash_file_merge(content, is_full, merged);
    return is_added ||
           FAIL(error, "%s is neither the file of a crash nor the JSON of libcensus stacks", path);
}

/* A process that was killed as it wrote its file must not hide the others. */
static bool add_directory(const char *path, bool is_full, struct merged *merged,
                          struct error *error)
{
    DIR *directory = opendir(path);
    if (!directory)
        return FAIL(error, "cannot read %s: %m", path);
    size_t count = 0;
    for (const struct dirent *entry; (entry = readdir(directory));) {
        if (!span_starts_with(span_of(entry->d_name), SPAN(CRASH_FILE_PREFIX)))
            continue;
        AUTO_FREE char *file = format("%s/%s", path, entry->d_name);
        if (add_file(file, is_full, merged, error))
            count++;
        else
            print_warning("%s", error->text);
    }
    closedir(directory);
    return count || FAIL(error, "%s has no file " CRASH_FILE_PREFIX "* that can be read", path);
}

/* Pids may come with commas, as from pgrep -d, and a thread stands for its process. */
static bool add_pids(const char *list, struct numbers *pids, struct error *error)
{
    for (struct span rest = span_of(list), word; pattern_next(&rest, &word);) {
        uint64_t pid;
        struct proc_status status;
        if (!span_to_number(word, &pid) || pid > INT32_MAX ||
            !proc_status_read((pid_t)pid, &status))
            return FAIL(error, "there is no process %.*s on this node; for a job, use --job",
                        SPAN_ARGUMENTS(word));
        numbers_add(pids, (uint32_t)status.process, (uint32_t)status.process);
    }
    return true;
}

static bool add_operand(const char *operand, bool is_full, struct numbers *pids,
                        struct merged *merged, struct error *error)
{
    struct stat file;
    if (*operand && !operand[strspn(operand, "0123456789, \n")])
        return add_pids(operand, pids, error);
    if (stat(operand, &file) == 0 && S_ISDIR(file.st_mode))
        return add_directory(operand, is_full, merged, error);
    return add_file(operand, is_full, merged, error);
}

static bool gather(const struct options *options, struct merged *merged, struct error *error)
{
    if (options->job && !options->is_local)
        return ask_nodes(options, merged, error);
    AUTO(numbers_release) struct numbers pids = {0};
    bool is_full = options->sampling.is_full;
    if (options->job)
        job_processes_find(options->job, is_full, &pids);
    for (const char **operand = options->operands; *operand; operand++)
        if (!add_operand(*operand, is_full, &pids, merged, error))
            return false;
    numbers_sort(&pids);
    sample_processes(&pids, &options->sampling, merged);
    return true;
}

static bool has_any_stack(const struct merged *merged)
{
    for (size_t i = 0; i < merged->stacks.count; i++)
        if (!*((const struct stack *)merged->stacks.values[i])->problem)
            return true;
    return false;
}

static bool print(const struct options *options, struct merged *merged, struct error *error)
{
    bool is_full = options->sampling.is_full;
    if (!has_any_stack(merged) || options->format == FORMAT_FOLDED)
        print_problems(stderr, merged, is_full);
    if (options->job && !merged->process_count && !merged->silent_nodes)
        return FAIL(error, "no process of yours is in job %s%s", options->job,
                    options->is_local ? " on this node" : "");
    if (!has_any_stack(merged))
        return FAIL(error, "no stack could be read");
    merged_judge(merged);
    if (options->format == FORMAT_TEXT) {
        print_tree(merged, is_full);
    } else if (options->format == FORMAT_FOLDED) {
        print_folded(merged);
    } else {
        json_auto_t *whole = merged_to_json(merged);
        json_dumpf(whole, stdout, JSON_INDENT(2));
        putchar('\n');
    }
    return true;
}

static bool run(char **arguments, struct error *error)
{
    AUTO(options_release)
    struct options options = {
        .own_path = arguments[0], .samples = "1", .interval = "1", .timeout = "60"};
    if (!parse(arguments + 1, &options, error))
        return false;
    AUTO(merged_release) struct merged merged = {.lists_all = options.lists_all};
    if (options.is_for_launcher)
        answer_begin();
    if (!gather(&options, &merged, error))
        return false;
    if (!options.is_for_launcher)
        return print(&options, &merged, error);
    answer_send(&merged);
    return true;
}

/* libdw keeps each file open that it has read. */
static void allow_many_files(void)
{
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
}

int main(int count, char **arguments)
{
    program_invocation_short_name = "libcensus";
    unsetenv("DEBUGINFOD_URLS"); /* or each node would wait for a server */
    allow_many_files();
    struct error error;
    if (count == 3 && strcmp(arguments[1], STACK_REQUEST_OPTION) == 0)
        return error_exit_status(request_answer(arguments[2], &error), &error);
    return error_exit_status(run(arguments, &error), &error);
}
