#include "schema/libcensus/inspect/stacks/job_processes.h"

#include <string.h>

#include "audit/base/pattern.h"
#include "audit/record/stack_request.h"
#include "linkstamp/base/digest.h"
#include "linkstamp/base/names.h"
#include "schema/libcensus/inspect/stacks/proc_files.h"
#include "schema/libcensus/util/launchers.h"

#define WRAPPERS SPAN("sh bash dash ksh zsh csh tcsh time timeout libcensus")

struct found {
    pid_t pid;
    bool is_launcher;
    bool is_wrapper;
};

/* Such as 200, 200.1, 200_4, 101 for 101.server, or 300[2]. */
static bool is_of_job(const struct job *job, const char *typed)
{
    AUTO_FREE char *id = span_to_string(job->id);
    AUTO_FREE char *step = format("%s.%.*s", id, SPAN_ARGUMENTS(job->step));
    AUTO_FREE char *index = format("%s[%.*s]", id, SPAN_ARGUMENTS(job->step));
    AUTO_FREE char *task =
        format("%.*s_%.*s", SPAN_ARGUMENTS(job->array_id), SPAN_ARGUMENTS(job->array_task));
    size_t size = strlen(typed);
    bool is_id = strncmp(id, typed, size) == 0 && (!id[size] || id[size] == '.');
    return *id && (is_id || strcmp(step, typed) == 0 || strcmp(index, typed) == 0 ||
                   strcmp(task, typed) == 0);
}

/* False if the process is not asked for. */
static bool look_at(pid_t pid, const char *job, struct found *found, struct name_table *parents)
{
    struct proc_status status;
    if (!proc_status_read(proc_live_thread(pid), &status) || status.uid != getuid() ||
        status.has_ended)
        return false;
    AUTO(proc_identity_release) struct proc_identity identity;
    proc_identity_read(pid, &identity);
    if (!is_of_job(&identity.job, job))
        return false;
    name_table_add(parents, BYTES_OF(status.parent));
    struct span program = span_of(proc_identity_program(&identity));
    *found = (struct found){pid, pattern_list_matches(LAUNCHERS, program),
                            pattern_list_matches(WRAPPERS, program)};
    return !span_equals(program, SPAN(STACK_READER_NAME));
}

void job_processes_find(const char *job, bool is_full, struct numbers *pids)
{
    AUTO(numbers_release) struct numbers all = {0};
    AUTO(name_table_release) struct name_table parents = {0};
    AUTO_FREE struct found *found = NULL;
    size_t count = 0;
    proc_list("/proc", &all);
    for (size_t i = 0; i < all.count; i++) {
        for (uint32_t pid = all.ranges[i].first; pid <= all.ranges[i].last; pid++) {
            struct found one;
            if (look_at((pid_t)pid, job, &one, &parents))
                *APPEND(found, count) = one;
        }
    }
    for (size_t i = 0; i < count; i++) {
        bool waits = found[i].is_wrapper && name_table_find(&parents, BYTES_OF(found[i].pid));
        if (is_full || !(waits || found[i].is_launcher))
            numbers_add(pids, (uint32_t)found[i].pid, (uint32_t)found[i].pid);
    }
}
