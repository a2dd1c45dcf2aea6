/*
 * The linker wrapper. It runs the real linker once, with the user's arguments intact, and ends as
 * that ended. Whatever it does not understand or cannot do, it becomes the real linker instead.
 */
#include <errno.h>
#include <string.h>

#include "audit/base/pattern.h"
#include "audit/record/spool.h"
#include "linkstamp/base/installation.h"
#include "linkstamp/base/path.h"
#include "linkstamp/wrap/child.h"
#include "linkstamp/wrap/link.h"

/* The links with which build systems try the compiler. */
#define PROBE_OUTPUTS                                                                         \
    SPAN("*/conftest */conftest.* */libconftest.* */cmTC_* */CMakeFiles/*/CompilerId*/* "     \
         "*/CMakeTmp/* */CMakeScratch/* */meson-private/tmp*/* */meson-private/sanitycheck* " \
         "*/_cgo_.o */go-link-*/a.out */_configtest */.sconf_temp/* */.conf_check_*/*")

static struct link this_link;
static struct children children;
static int linkers_status;

static _Noreturn void become_linker(void)
{
    const char *called_as = this_link.arguments[0];
    errno = ENOENT;
    if (this_link.linker.file.path)
        linker_exec(&this_link.linker, this_link.arguments);
    dprintf(STDERR_FILENO, "%s: cannot run the linker: %m\n",
            span_basename(span_of(called_as)).data);
    _exit(strchr(called_as, '/') ? EXIT_FAILURE
                                 : STATUS_NOT_FOUND); /* as a driver or shell would */
}

static _Noreturn void end_as_linker_did(void)
{
    children_exit_like(&children, linkers_status);
}

static _Noreturn void end_worker(void)
{
    _exit(EXIT_FAILURE);
}

/* With its folder resolved, but not its last part, which the linker replaces. */
static char *output_path(const struct link *link)
{
    const char *output = link->request.output;
    AUTO_FREE char *folder = path_directory(output);
    AUTO_FREE char *real = strchr(output, '/') ? path_resolve(folder) : NULL;
    return path_normalize(span_basename(span_of(output)), span_of(real ? real : link->directory));
}

/* autoconf's first probe names no output. */
static bool is_probe(const struct link *link, const char *output)
{
    return pattern_list_matches(PROBE_OUTPUTS, span_of(output)) ||
           (strcmp(link->request.output, "a.out") == 0 && access("confdefs.h", F_OK) == 0 &&
            access("config.log", F_OK) == 0);
}

/* Also learns all that the link record will need from the environment. */
static bool is_tracked(struct link *link)
{
    const struct link_request *request = &link->request;
    if (request->is_query || request->is_relocatable || request->is_wrapped)
        return false;
    if (stat(request->output, &link->old_output) != 0)
        link->old_output = (struct stat){0};
    else if (!S_ISREG(link->old_output.st_mode) || is_standard_output(request->output))
        return false;
    link->directory = getcwd(NULL, 0);
    AUTO_FREE char *output = output_path(link);
    if (is_probe(link, output))
        return false;

    static char memory[POLICY_MEMORY_SIZE];
    uname(&link->system);
    job_variables_scan(&link->variables, environ);
    struct job job = job_interpret(&link->variables);
    struct policy_subject subject = {.executable = span_of(output),
                                     .host = span_of(link->system.nodename),
                                     .job = &job,
                                     .is_link = true};
    link->policy = policy_for_self(&subject, geteuid(), getegid(), environ,
                                   &(struct writer){.data = memory, .capacity = sizeof memory});
    return link->policy.level != LEVEL_OFF && !spool_is_switched_off(link->policy.spool);
}

static bool user_declines_stamp(void)
{
    return pattern_list_matches(SPAN("no No NO off false 0"), span_of(getenv(STAMP_VARIABLE)));
}

int main(int count, char **arguments)
{
    struct link *link = &this_link;
    if (count < 1)
        return STATUS_NOT_FOUND;
    link->arguments = arguments;
    link->parent = getppid();
    link_request_parse(&link->request, arguments + 1);
    bool is_found = linker_find(&link->linker, arguments[0], &link->request);
    on_out_of_memory = become_linker;
    if (!is_found || link->linker.kind == LINKER_UNKNOWN || !is_tracked(link))
        become_linker();

    watch_prepare(&link->watch, &link->linker, &link->request,
                  link->policy.stamps && !user_declines_stamp());
    AUTO_FREE char **ours = watch_arguments(&link->watch, arguments + 1);
    if (!children_start_linker(&children, link->linker.file.program, ours, link->watch.output))
        become_linker();
    on_out_of_memory = end_worker;
    children_start_worker(&children, link_finish, link);
    linkers_status = children_wait_for_linker(&children);
    on_out_of_memory = end_as_linker_did;
    if (!children_wait_for_worker(&children))
        watch_pass_on(&link->watch);
    end_as_linker_did();
}
