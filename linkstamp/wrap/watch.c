#include "linkstamp/wrap/watch.h"

#include <sys/auxv.h>
#include <sys/mman.h>

#include "audit/base/sys.h"
#include "linkstamp/base/installation.h"
#include "linkstamp/base/path.h"
#include "linkstamp/wrap/child.h"
#include "linkstamp/wrap/dependencies.h"
#include "linkstamp/wrap/trace.h"

#ifdef __aarch64__
#define NATIVE_MACHINE EM_AARCH64
#else
#define NATIVE_MACHINE EM_X86_64
#endif

enum {
    TRACE_SIZE_MAX = 1 << 30
};

bool is_standard_output(const char *path)
{
    struct stat file;
    struct stat own;
    return path && stat(path, &file) == 0 && fstat(STDOUT_FILENO, &own) == 0 &&
           own.st_ino == file.st_ino && own.st_dev == file.st_dev;
}

static bool is_gnu(const struct watch *watch)
{
    return watch->linker->kind == LINKER_BFD || watch->linker->kind == LINKER_GOLD;
}

static bool can_be_edited(const char *path)
{
    struct stat file;
    return !path || stat(path, &file) != 0 || (S_ISREG(file.st_mode) && !is_standard_output(path));
}

static bool can_list_dependencies(const struct watch *watch)
{
    return watch->request->dependency_file ||
           linker_holds_text(watch->linker->file.program, watch->linker->kind == LINKER_GOLD
                                                              ? SPAN("dependency_file")
                                                              : SPAN("dependency-file"));
}

static enum watch_way choose_way(const struct watch *watch)
{
    const struct link_request *request = watch->request;
    /* Under a limit on file sizes, the trace or our objects might be what crosses it. */
    struct rlimit limit;
    if (request->is_unsure || !can_be_edited(request->dependency_file) ||
        getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur < TRACE_SIZE_MAX)
        return WATCH_NOTHING;
    bool prints_files = request->prints_files || is_standard_output(request->map_file);
    if (!prints_files && watch->linker->kind != LINKER_MOLD) /* whose trace lists every member */
        return WATCH_TRACE;
    return !(prints_files && request->trace_level) && can_list_dependencies(watch)
               ? WATCH_DEPENDENCIES
               : WATCH_NOTHING;
}

static bool open_files(struct watch *watch)
{
    if (watch->way == WATCH_TRACE || watch->request->trace_level) {
        watch->output = descriptor_set_aside(memfd_create("linkstamp-trace", MFD_CLOEXEC), false);
        if (watch->output < 0)
            return false;
    }
    /* gold's trace leaves out the members that it hands to LTO. */
    bool needs_list = watch->way == WATCH_DEPENDENCIES ||
                      (watch->linker->kind == LINKER_GOLD && can_list_dependencies(watch));
    if (!needs_list || watch->request->dependency_file)
        return true;
    int fd = descriptor_set_aside(memfd_create("linkstamp-inputs", MFD_CLOEXEC), true);
    watch->dependency_file = format("/proc/self/fd/%d", fd);
    if (access(watch->dependency_file, W_OK) == 0)
        return true;
    release_descriptor(&fd);
    free(TAKE(watch->dependency_file));
    return watch->way == WATCH_TRACE;
}

/* A cross link need not name its emulation, but its start files tell. */
static bool is_native_object(const char *path)
{
    Elf64_Ehdr header;
    return sys_read_file(path, &header, sizeof header) == sizeof header &&
           header.e_ident[EI_CLASS] == ELFCLASS64 && header.e_machine == NATIVE_MACHINE;
}

static void choose_objects(struct watch *watch)
{
    const struct link_request *request = watch->request;
    /* With --verbose, gold and lld would name our objects on stderr, which is not filtered. */
    if (!link_request_is_hosted(request) || !is_native_object(request->crt_object) ||
        (request->is_verbose && watch->linker->kind != LINKER_BFD))
        return;
    char buffer[SYS_PATH_MAX];
    struct span own = sys_own_executable(buffer);
    AUTO_FREE char *self =
        own.size ? span_to_string(own) : path_resolve((const char *)getauxval(AT_EXECFN));
    AUTO_FREE char *folder = path_directory(self);
    static const char *const names[] = {ID_NOTE_OBJECT, START_HOOK_OBJECT};
    for (size_t i = 0; i < (request->is_static ? 2 : 1); i++) {
        AUTO_FREE char *path = format("%s/%s", folder, names[i]);
        if (access(path, R_OK) == 0)
            strings_add(&watch->our_objects, span_of(path));
    }
}

void watch_prepare(struct watch *watch, const struct linker *linker,
                   const struct link_request *request, bool may_add_objects)
{
    *watch = (struct watch){.linker = linker, .request = request, .output = -1};
    watch->way = choose_way(watch);
    if (watch->way != WATCH_NOTHING && !open_files(watch))
        watch->way = WATCH_NOTHING;
    if (watch->way != WATCH_NOTHING && may_add_objects)
        choose_objects(watch);
}

/* bfd names members at its second level, the others at their only one. */
static unsigned users_level(const struct watch *watch)
{
    const struct link_request *request = watch->request;
    if (watch->way != WATCH_TRACE || watch->linker->kind == LINKER_BFD)
        return watch->way == WATCH_TRACE ? request->trace_level : 2;
    return request->has_trace_option ? 2 : 0;
}

/* The count of the user's words up to crti.o; 0 if that stands in a response file. */
static size_t words_up_to_crt(char *const *words)
{
    for (size_t i = 0; words[i]; i++)
        if (span_equals(span_basename(span_of(words[i])), SPAN(CRT_OBJECT)))
            return i + 1;
    return 0;
}

char **watch_arguments(const struct watch *watch, char **words)
{
    char **arguments = NULL;
    size_t count = 0;
    *APPEND(arguments, count) = (char *)watch->linker->name;
    if (span_equals(span_of(words[0]), SPAN("-flavor")) && words[1]) { /* lld wants it first */
        *APPEND(arguments, count) = *words++;
        *APPEND(arguments, count) = *words++;
    }
    if (watch->way == WATCH_TRACE && is_gnu(watch))
        *APPEND(arguments, count) = "-v";
    for (unsigned level = users_level(watch); level < 2; level++)
        *APPEND(arguments, count) = "-t";
    if (watch->dependency_file)
        *APPEND(arguments, count) = format("--dependency-file=%s", watch->dependency_file);
    /*
     * Our objects go beside the crt objects, where no -b or --whole-archive of the user's
     * applies.
     */
    for (size_t before = words_up_to_crt(words); before > 0; before--)
        *APPEND(arguments, count) = *words++;
    for (size_t i = 0; i < watch->our_objects.count; i++)
        *APPEND(arguments, count) = watch->our_objects.items[i];
    while (*words)
        *APPEND(arguments, count) = *words++;
    *APPEND(arguments, count) = NULL;
    return arguments;
}

/* Both processes read it, so neither may move its offset. */
static char *parse_output(const struct watch *watch, struct inputs *inputs, FILE *passed_on)
{
    struct stat file;
    if (watch->output < 0 || fstat(watch->output, &file) != 0 || file.st_size == 0)
        return NULL;
    AUTO_FREE char *text = must(malloc((size_t)file.st_size));
    ssize_t size = pread(watch->output, text, (size_t)file.st_size, 0);
    struct trace_request request = {watch->linker->kind, watch->way == WATCH_TRACE && is_gnu(watch),
                                    users_level(watch), &watch->our_objects};
    struct span version =
        trace_parse(inputs, (struct span){text, size > 0 ? (size_t)size : 0}, request, passed_on);
    return version.size ? span_to_string(version) : NULL;
}

void watch_pass_on(const struct watch *watch)
{
    AUTO(inputs_release) struct inputs inputs = {0};
    free(parse_output(watch, &inputs, stdout));
    fflush(stdout);
}

char *watch_read(const struct watch *watch, struct inputs *inputs)
{
    const char *users_file = watch->request->dependency_file;
    if (users_file)
        dependencies_take_out(users_file, &watch->our_objects, watch->linker->kind);
    char *version = watch->way == WATCH_TRACE ? parse_output(watch, inputs, NULL) : NULL;
    if (watch->way == WATCH_DEPENDENCIES)
        inputs->unnamed = UNNAMED_ALL;
    else if (watch->linker->kind == LINKER_GOLD && inputs->has_temporaries)
        inputs->unnamed = UNNAMED_LTO;
    const char *list = users_file ? users_file : watch->dependency_file;
    AUTO(unmap_file) struct span text = NO_SPAN;
    if (inputs->unnamed && list && map_file(list, &text))
        dependencies_parse(inputs, text, watch->linker->kind);
    return version;
}
