/*
 * The linker wrapper. It runs the real linker once, with the user's arguments intact, and ends as
 * that ended. Whatever it does not understand or cannot do, it becomes the real linker instead.
 */
#include <elf.h>
#include <fcntl.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "audit/policy/pattern.h"
#include "audit/record/spool.h"
#include "audit/record/sys.h"
#include "linkstamp/base/path.h"
#include "linkstamp/wrap/child.h"
#include "linkstamp/wrap/link.h"

/* The links with which build systems try the compiler. */
#define PROBE_OUTPUTS                                                                     \
    SPAN("*/conftest */conftest.* */libconftest.* */cmTC_* */CMakeFiles/*/CompilerId*/* " \
         "*/CMakeTmp/* */CMakeScratch/* */meson-private/tmp*/* */meson-private/sanitycheck*")

#ifdef __aarch64__
#define NATIVE_MACHINE EM_AARCH64
#else
#define NATIVE_MACHINE EM_X86_64
#endif

enum {
    STATUS_NOT_FOUND = 127,
    TRACE_SIZE_MAX = 1 << 30,
};

static struct link this_link;
static char **users_arguments;

static _Noreturn void become_linker(void)
{
    if (this_link.linker.path)
        linker_exec(&this_link.linker, users_arguments);
    dprintf(STDERR_FILENO, "%s: cannot run the linker: %m\n", users_arguments[0]);
    _exit(STATUS_NOT_FOUND);
}

static _Noreturn void end_as_linker_did(void)
{
    child_exit_like(this_link.status);
}

/* As with -o /dev/stdout: the linker would write that file into our trace. */
static bool is_standard_output(const char *path)
{
    struct stat file;
    struct stat own;
    return path && stat(path, &file) == 0 && fstat(STDOUT_FILENO, &own) == 0 &&
           own.st_ino == file.st_ino && own.st_dev == file.st_dev;
}

/* With its folder resolved, but not its last part, which the linker replaces. */
static char *output_path(const struct link *link)
{
    const char *output = link->request.output;
    AUTO_FREE char *folder = path_directory(output);
    AUTO_FREE char *real = strchr(output, '/') ? path_resolve(folder) : NULL;
    return path_normalize(span_basename(span_of(output)), span_of(real ? real : link->directory));
}

/* Also learns all that the link record will need from the environment. */
static bool is_tracked(struct link *link)
{
    const struct link_request *request = &link->request;
    if (request->is_query || request->is_relocatable)
        return false;
    if (stat(request->output, &link->old_output) != 0)
        link->old_output = (struct stat){0};
    else if (!S_ISREG(link->old_output.st_mode) || is_standard_output(request->output))
        return false;
    link->directory = getcwd(NULL, 0);
    AUTO_FREE char *output = output_path(link);
    if (pattern_list_matches(PROBE_OUTPUTS, span_of(output)))
        return false;

    static char memory[POLICY_MEMORY_SIZE];
    uname(&link->system);
    job_variables_scan(&link->variables, environ);
    struct job job = job_interpret(&link->variables);
    struct policy_subject subject = {span_of(output), NO_SPAN, span_of(link->system.nodename), &job,
                                     NULL};
    link->policy = policy_for_self(&subject, geteuid(), getegid(), environ,
                                   &(struct writer){.data = memory, .capacity = sizeof memory});
    return link->policy.level != LEVEL_OFF && !spool_is_switched_off(link->policy.spool);
}

/* A file to take the linker's stdout, or -1 if it had better keep its own. */
static int open_trace(const struct link_request *request)
{
    /* Under a limit on file sizes, the trace or our objects might be what crosses it. */
    struct rlimit limit;
    if (request->is_unsure || is_standard_output(request->map_file) ||
        is_standard_output(request->dependency_file) || getrlimit(RLIMIT_FSIZE, &limit) != 0 ||
        limit.rlim_cur < TRACE_SIZE_MAX)
        return -1;
    AUTO_CLOSE int fd = memfd_create("linkstamp-trace", MFD_CLOEXEC);
    return fd < 0 ? -1 : fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
}

/* A cross link need not name its emulation, but its start files tell. */
static bool is_native_object(const char *path)
{
    Elf64_Ehdr header;
    return sys_read_file(path, &header, sizeof header) == sizeof header &&
           header.e_ident[EI_CLASS] == ELFCLASS64 && header.e_machine == NATIVE_MACHINE;
}

static void choose_objects(struct link *link)
{
    if (!link_request_is_hosted(&link->request) || !is_native_object(link->request.crt_object))
        return;
    char buffer[SYS_PATH_MAX];
    struct span own = sys_own_executable(buffer);
    AUTO_FREE char *self =
        own.size ? span_to_string(own) : path_resolve((const char *)getauxval(AT_EXECFN));
    AUTO_FREE char *folder = path_directory(self);
    static const char *const names[] = {"id-note.o", "start-hook.o"};
    for (size_t i = 0; i < (link->request.is_static ? 2 : 1); i++) {
        AUTO_FREE char *path = format("%s/%s", folder, names[i]);
        if (access(path, R_OK) == 0)
            strings_add(&link->our_objects, span_of(path));
    }
}

/* The count of the user's words up to crti.o; 0 if that stands in a response file. */
static size_t words_up_to_crt(char *const *words)
{
    for (size_t i = 0; words[i]; i++)
        if (span_equals(span_basename(span_of(words[i])), SPAN(CRT_OBJECT)))
            return i + 1;
    return 0;
}

/* Our objects go beside the crt objects, where no -b or --whole-archive of the user's applies. */
static char **build_arguments(const struct link *link, bool is_traced)
{
    char **arguments = NULL;
    size_t count = 0;
    *APPEND(arguments, count) = (char *)link->linker.name;
    for (unsigned level = link->request.trace_level; is_traced && level < 2; level++)
        *APPEND(arguments, count) = "-t";
    char **word = users_arguments + 1;
    for (size_t before = words_up_to_crt(word); before > 0; before--)
        *APPEND(arguments, count) = *word++;
    for (size_t i = 0; i < link->our_objects.count; i++)
        *APPEND(arguments, count) = link->our_objects.items[i];
    while (*word)
        *APPEND(arguments, count) = *word++;
    *APPEND(arguments, count) = NULL;
    return arguments;
}

static void read_trace(struct link *link, int fd)
{
    size_t size = 0;
    AUTO_FREE char *text = lseek(fd, 0, SEEK_SET) == 0 ? read_all(fd, TRACE_SIZE_MAX, &size) : NULL;
    trace_parse(link->trace, (struct span){text, text ? size : 0}, link->request.trace_level,
                &link->our_objects, stdout);
    fflush(stdout);
}

int main(int count, char **arguments)
{
    static struct trace trace;
    struct link *link = &this_link;
    if (count < 1)
        return STATUS_NOT_FOUND;
    users_arguments = arguments;
    on_out_of_memory = become_linker;
    if (!linker_find(&link->linker, arguments[0]) || !link->linker.is_gnu_ld)
        become_linker();
    link_request_parse(&link->request, arguments + 1);
    if (!is_tracked(link))
        become_linker();

    int trace_fd = open_trace(&link->request);
    if (trace_fd >= 0)
        choose_objects(link);
    AUTO_FREE char **ours = build_arguments(link, trace_fd >= 0);
    if (!child_run_program(link->linker.path, ours, trace_fd, &link->status))
        become_linker();

    on_out_of_memory = end_as_linker_did;
    link->trace = &trace;
    if (trace_fd >= 0)
        read_trace(link, trace_fd);
    child_run_contained(link_finish, link);
    end_as_linker_did();
}
