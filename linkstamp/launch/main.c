/*
 * The launcher wrapper. It records static programs that lack the start hook, and then becomes the
 * real srun, mpiexec or aprun, so that a debugger which started it finds that in the same process.
 */
#include <elf.h>
#include <string.h>

#include "audit/base/sys.h"
#include "linkstamp/base/installation.h"
#include "linkstamp/base/path.h"
#include "linkstamp/launch/record.h"
#include "linkstamp/wrap/child.h"
#include "linkstamp/wrap/successor.h"

/* "PID:script:script": the scripts that were run on the way here, and may call us in turn. */
#define VISITED_VARIABLE "LIBCENSUS_LAUNCHER_VISITED"

enum {
    VISITED_SIZE_MAX = 1024 /* which ends a loop */
};

struct request {
    const struct launcher *launcher;
    char **words;
};

static bool record(void *context, int news)
{
    (void)news;
    const struct request *request = context;
    launch_record(request->launcher, request->words);
    return true;
}

/* The job inherits the variable too, but its own launches are new ones. */
static const char *visited_on_the_way(void)
{
    struct span rest = span_of(getenv(VISITED_VARIABLE));
    uint64_t process;
    bool is_ours = span_to_number(span_take_until(&rest, ':'), &process) &&
                   (process == (uint64_t)getpid() || process == (uint64_t)getppid());
    return is_ours ? rest.data : NULL;
}

static bool is_script(const char *path)
{
    char magic[SELFMAG] = "";
    return sys_read_file(path, magic, SELFMAG) >= 0 && memcmp(magic, ELFMAG, SELFMAG) != 0;
}

/*
 * MPICH's mpiexec looks its own name up on PATH to find its helper, so it gets its whole path as
 * argv[0]. The others keep a bare name: Open MPI would take a path for a --prefix.
 */
static bool is_hydra(const struct successor *real)
{
    AUTO_FREE char *folder = path_directory(real->path);
    AUTO_FREE char *helper = path_search(folder, "hydra_pmi_proxy");
    return span_contains(span_of(real->real_path), SPAN(".hydra")) ||
           (helper && span_starts_with(span_basename(span_of(real->real_path)), SPAN("mpi")));
}

int main(int count, char **arguments)
{
    if (count < 1)
        return STATUS_NOT_FOUND;
    const char *name = span_basename(span_of(arguments[0])).data;
    const char *visited = visited_on_the_way();
    static struct successor real;
    bool is_in_place = successor_of_stub(&real);
    bool is_found = is_in_place || successor_search(&real, getenv("PATH"), name, visited);
    /* With no other left, this is a launch by what the script has started. */
    bool is_nested = !is_found && span_of(visited).size < VISITED_SIZE_MAX;
    if (!is_found && !(is_nested && successor_search(&real, getenv("PATH"), name, NULL))) {
        dprintf(STDERR_FILENO, "%s: command not found\n", name);
        return STATUS_NOT_FOUND;
    }

    struct request request = {launcher_named(span_of(name)), arguments + 1};
    if (!request.launcher)
        request.launcher = launcher_named(span_basename(span_of(real.real_path)));
    if (request.launcher && (!visited || is_nested))
        child_run_contained(record, &request);

    if (is_script(real.program)) {
        AUTO_FREE char *list = format("%d:%s:%s", getpid(), visited ? visited : "", real.real_path);
        setenv(VISITED_VARIABLE, list, true);
    } else if (visited) {
        unsetenv(VISITED_VARIABLE);
    }
    if (!is_in_place && (name != arguments[0] || is_hydra(&real)))
        arguments[0] = real.path;
    execvp(real.program, arguments);
    dprintf(STDERR_FILENO, "%s: cannot run %s: %m\n", name, real.program);
    return STATUS_NOT_FOUND;
}
