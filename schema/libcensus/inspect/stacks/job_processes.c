#include "schema/libcensus/inspect/stacks/job_processes.h"

#include "audit/base/pattern.h"
#include "audit/record/stack_request.h"
#include "linkstamp/base/digest.h"
#include "linkstamp/base/names.h"
#include "schema/libcensus/inspect/stacks/job_names.h"
#include "schema/libcensus/inspect/stacks/proc_files.h"
#include "schema/libcensus/util/launchers.h"

#define WRAPPERS SPAN("sh bash dash ksh zsh csh tcsh time timeout libcensus recorder")

struct found {
    pid_t pid;
    bool is_launcher;
    bool is_wrapper;
};

/* False if the process is not asked for. */
static bool look_at(pid_t pid, const char *job, struct found *found, struct name_table *parents)
{
    struct proc_status status;
    if (!proc_status_read(proc_live_thread(pid), &status) || status.uid != getuid() ||
        status.has_ended)
        return false;
    AUTO(proc_identity_release) struct proc_identity identity;
    proc_identity_read(pid, &identity);
    AUTO(strings_release) struct strings names = {0};
    job_names_list(&identity.job, &names);
    if (!strings_contain(&names, job))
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
