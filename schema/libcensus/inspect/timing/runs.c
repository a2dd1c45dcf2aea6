#include "schema/libcensus/inspect/timing/runs.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>

#include "linkstamp/base/path.h"
#include "schema/libcensus/db/server.h"
#include "schema/libcensus/inspect/stacks/proc_files.h"
#include "schema/libcensus/inspect/timing/run_directory.h"

enum {
    PRIVATE_MODE = 0700
};

static char *path_of(const char *name)
{
    AUTO_FREE char *state = server_state_folder();
    return format("%s/runs/%s", state, name);
}

static char *path_of_pid(pid_t pid)
{
    AUTO_FREE char *name = format("%s.%d", proc_host(), pid);
    return path_of(name);
}

static bool was_killed(const char *name)
{
    AUTO_FREE char *prefix = format("%s.", proc_host());
    uint64_t pid;
    return span_starts_with(span_of(name), span_of(prefix)) &&
           span_to_number(span_of(name + strlen(prefix)), &pid) && kill((pid_t)pid, 0) != 0 &&
           errno == ESRCH;
}

/* `libcensus trace finish` will need the directory. */
static bool has_unfinished_trace(const char *directory)
{
    json_auto_t *plan = run_file_read(directory, PLAN_FILE);
    return access(json_text_in(plan, "events"), F_OK) == 0;
}

void runs_list(struct strings *directories)
{
    AUTO_FREE char *all = path_of("");
    AUTO(strings_release) struct strings names = {0};
    run_files_list(all, "", &names);
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *directory = path_of(names.items[i]);
        if (!was_killed(names.items[i]))
            strings_add(directories, span_of(directory));
        else if (!has_unfinished_trace(directory))
            remove_tree(directory);
    }
}

char *run_directory_create(bool is_for_other_nodes, struct error *error)
{
    AUTO(strings_release) struct strings others = {0};
    runs_list(&others);
    AUTO_FREE char *path = path_of_pid(getpid());
    make_parents(path, PRIVATE_MODE);
    if (mkdir(path, PRIVATE_MODE) == 0)
        return TAKE(path);
    if (!is_for_other_nodes)
        return scratch_create(error);
    AUTO_FREE char *here = path_resolve(".libcensus-run-XXXXXX");
    if (mkdtemp(here))
        return TAKE(here);
    error_set(error, false, "cannot make a directory for the ranks' times, here or as %s: %m",
              path);
    return NULL;
}

char *run_directory_of(pid_t pid)
{
    AUTO_FREE char *own = path_of_pid(pid);
    if (kill(pid, 0) != 0)
        return NULL;
    if (access(own, F_OK) == 0)
        return TAKE(own);
    AUTO(proc_identity_release) struct proc_identity identity;
    proc_identity_read(pid, &identity);
    const char *given = proc_identity_variable(&identity, RUN_DIRECTORY_VARIABLE);
    return given ? must(strdup(given)) : NULL;
}
