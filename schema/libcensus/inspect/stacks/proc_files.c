#include "schema/libcensus/inspect/stacks/proc_files.h"

#include <dirent.h>
#include <limits.h>
#include <string.h>
#include <sys/utsname.h>

#include "linkstamp/base/path.h"

enum {
    PROC_FILE_SIZE_MAX = 16 << 20,
    KIBIBYTE = 1024,
};

char *proc_file(pid_t pid, const char *name, size_t *size)
{
    AUTO_FREE char *path = format("/proc/%d/%s", pid, name);
    return read_file(path, PROC_FILE_SIZE_MAX, size);
}

void proc_list(const char *directory, struct numbers *ids)
{
    DIR *stream = opendir(directory);
    for (const struct dirent *entry; stream && (entry = readdir(stream));) {
        uint64_t id;
        if (span_to_number(span_of(entry->d_name), &id))
            numbers_add(ids, (uint32_t)id, (uint32_t)id);
    }
    if (stream)
        closedir(stream);
}

static const char *value_after(const char *status, const char *label)
{
    const char *line = strstr(status, label);
    return line ? line + strlen(label) : "";
}

static uint64_t number_after(const char *status, const char *label)
{
    return strtoull(value_after(status, label), NULL, 10);
}

static const char *state_in_words(char letter)
{
    switch (letter) {
    case 'R':
        return "running";
    case 'S':
        return "sleeping";
    case 'D':
        return "waiting for I/O";
    case 'T':
    case 't':
        return "stopped";
    case 'Z':
    case 'X':
        return "ended";
    default:
        return "idle";
    }
}

bool proc_status_read(pid_t pid, struct proc_status *status)
{
    size_t size;
    AUTO_FREE char *text = proc_file(pid, "status", &size);
    *status = (struct proc_status){.state = "ended", .has_ended = true};
    if (!text)
        return false;
    char letter = *value_after(text, "\nState:\t");
    *status = (struct proc_status){
        .state = state_in_words(letter),
        .is_running = letter == 'R',
        .has_ended = letter == 'Z' || letter == 'X',
        .uid = (uid_t)number_after(text, "\nUid:"),
        .process = (pid_t)number_after(text, "\nTgid:"),
        .parent = (pid_t)number_after(text, "\nPPid:"),
        .tracer = (pid_t)number_after(text, "\nTracerPid:"),
        .memory = number_after(text, "\nVmRSS:") * KIBIBYTE,
        .sleeps = number_after(text, "\nvoluntary_ctxt_switches:"),
    };
    return true;
}

pid_t proc_live_thread(pid_t pid)
{
    struct proc_status status;
    if (!proc_status_read(pid, &status) || !status.has_ended)
        return pid;
    AUTO_FREE char *directory = format("/proc/%d/task", pid);
    AUTO(numbers_release) struct numbers tids = {0};
    proc_list(directory, &tids);
    return tids.count ? (pid_t)tids.ranges[tids.count - 1].last : pid;
}

static char *program_path(pid_t pid)
{
    AUTO_FREE char *link = format("/proc/%d/exe", pid);
    char buffer[PATH_MAX];
    ssize_t size = readlink(link, buffer, sizeof buffer);
    if (size > 0) {
        struct span path = {buffer, (size_t)size};
        return span_to_string(span_head(path, span_search(path, SPAN(" (deleted)"))));
    }
    size_t name_size;
    AUTO_FREE char *name = proc_file(pid, "comm", &name_size);
    struct span line = span_of(name);
    return span_to_string(span_take_until(&line, '\n'));
}

void proc_identity_read(pid_t pid, struct proc_identity *identity)
{
    pid_t thread = proc_live_thread(pid);
    *identity = (struct proc_identity){.pid = pid, .path = program_path(thread)};
    identity->environment = proc_file(thread, "environ", &identity->environment_size);
    if (!identity->environment)
        identity->environment_size = 0;
    struct job_variables variables = {0};
    for (struct span rest = {identity->environment, identity->environment_size}; rest.size;)
        job_variables_add(&variables, span_take_until(&rest, '\0'));
    job_variables_finish(&variables);
    identity->job = job_interpret(&variables);
    identity->step = span_to_string(identity->job.step);
    uint64_t rank;
    bool has_rank = span_to_number(identity->job.rank, &rank) && rank <= INT32_MAX;
    identity->rank = has_rank ? (int64_t)rank : NO_RANK;
}

const char *proc_identity_program(const struct proc_identity *identity)
{
    return basename(identity->path);
}

const char *proc_identity_variable(const struct proc_identity *identity, const char *name)
{
    for (struct span rest = {identity->environment, identity->environment_size}; rest.size;) {
        const char *value = entry_value(span_take_until(&rest, '\0').data, span_of(name));
        if (value)
            return value;
    }
    return NULL;
}

void proc_identity_release(struct proc_identity *identity)
{
    free(identity->path);
    free(identity->environment);
    free(identity->step);
}

const char *proc_host(void)
{
    static struct utsname system;
    const char *name = getenv("SLURMD_NODENAME");
    uname(&system);
    return name ? name : system.nodename;
}
