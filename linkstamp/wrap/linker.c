#include "linkstamp/wrap/linker.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "audit/policy/pattern.h"
#include "linkstamp/base/command.h"
#include "linkstamp/base/path.h"
#include "linkstamp/wrap/arguments.h"

/* Other wrappers that were run on the way here, and may call the next `ld` in turn. */
#define VISITED_VARIABLE "LIBCENSUS_LD_VISITED"

#define CLANG_DRIVERS SPAN("clang* *-clang* amdclang* flang* amdflang* icx icpx ifx")
#define CLANG_SEARCH_OPTIONS SPAN("--target=* -B?* --prefix=* --gcc-* --sysroot=* --config=* -m32")
#define CLANG_SEARCH_OPTIONS_WITH_VALUE SPAN("-target -B --prefix --sysroot --config")

enum {
    COMMAND_LINE_SIZE_MAX = 16 << 20
};

static bool is_wrapper(const char *real_path)
{
    return span_equals(span_basename(span_of(real_path)), SPAN(WRAPPER_NAME));
}

static bool was_visited(const char *real_path)
{
    for (struct span rest = span_of(getenv(VISITED_VARIABLE)); rest.size;)
        if (span_equals(span_take_until(&rest, ':'), span_of(real_path)))
            return true;
    return false;
}

static bool try_path(struct linker *linker, const char *path)
{
    AUTO_FREE char *real_path = path_is_program(path) ? realpath(path, NULL) : NULL;
    if (!real_path || is_wrapper(real_path) || was_visited(real_path))
        return false;
    linker->path = must(strdup(path));
    linker->real_path = TAKE(real_path);
    return true;
}

static char *in_folder(struct span folder, const char *name)
{
    folder = folder.size ? folder : SPAN(".");
    return format("%.*s%s%s", SPAN_ARGUMENTS(folder),
                  folder.data[folder.size - 1] == '/' ? "" : "/", name);
}

static bool search(struct linker *linker, const char *folders, const char *name)
{
    for (struct span rest = span_of(folders); rest.size;) {
        AUTO_FREE char *candidate = in_folder(span_take_until(&rest, ':'), name);
        if (try_path(linker, candidate))
            return true;
    }
    return false;
}

/* Called in the child that asks clang. */
static bool forget_wrapper(const void *name)
{
    static const char *const variables[] = {"COMPILER_PATH", "PATH"};
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        AUTO(buffer_release) struct buffer kept = {0};
        buffer_open(&kept);
        for (struct span rest = span_of(getenv(variables[i])); rest.size;) {
            struct span folder = span_take_until(&rest, ':');
            AUTO_FREE char *candidate = in_folder(folder, name);
            AUTO_FREE char *real_path = realpath(candidate, NULL);
            if (!real_path || !is_wrapper(real_path))
                fprintf(kept.stream, "%s%.*s", ftell(kept.stream) ? ":" : "",
                        SPAN_ARGUMENTS(folder));
        }
        setenv(variables[i], buffer_span(&kept).data, true);
    }
    return unsetenv("LD_AUDIT") == 0;
}

static void read_parents_words(struct strings *words)
{
    AUTO_FREE char *path = format("/proc/%d/cmdline", getppid());
    size_t size = 0;
    AUTO_FREE char *line = read_file(path, COMMAND_LINE_SIZE_MAX, &size);
    AUTO(strings_release) struct strings typed = {0};
    for (struct span rest = {line, line ? size : 0}; rest.size;)
        strings_add(&typed, span_take_until(&rest, '\0'));
    expand_response_files(typed.items, words);
}

/*
 * gcc hands its whole search path down in COMPILER_PATH. clang does not, and would have looked
 * beside itself and under its target's name, so it is asked.
 */
static bool ask_clang(struct linker *linker, const char *name)
{
    AUTO_FREE char *exe_link = format("/proc/%d/exe", getppid());
    char driver[PATH_MAX] = "";
    if (readlink(exe_link, driver, sizeof driver - 1) < 0 ||
        !pattern_list_matches(CLANG_DRIVERS, span_basename(span_of(driver))))
        return false;
    AUTO(strings_release) struct strings words = {0};
    read_parents_words(&words);
    AUTO(strings_release) struct strings question = {0};
    bool is_wanted = true; /* argv[0] may name the target */
    for (size_t i = 0; i < words.count; i++) {
        struct span word = span_of(words.items[i]);
        bool has_value = !is_wanted && pattern_list_matches(CLANG_SEARCH_OPTIONS_WITH_VALUE, word);
        if (is_wanted || has_value || pattern_list_matches(CLANG_SEARCH_OPTIONS, word))
            strings_add(&question, word);
        is_wanted = has_value;
    }
    AUTO_FREE char *option = format("-print-prog-name=%s", name);
    strings_add(&question, span_of(option));

    struct command command = {driver, (const char *const *)question.items, NULL, forget_wrapper,
                              name};
    AUTO_FREE char *answer = NULL;
    if (command_run(&command, &answer) != 0)
        return false;
    answer[strcspn(answer, "\n")] = '\0';
    return answer[0] == '/' && try_path(linker, answer);
}

/* By name where that tells; else by a string that only bfd's ld holds. */
static bool is_gnu_ld(const char *real_path)
{
    struct span name = span_basename(span_of(real_path));
    AUTO_CLOSE int fd = open(real_path, O_RDONLY | O_CLOEXEC);
    struct stat file;
    char magic[4];
    if (fd < 0 || fstat(fd, &file) != 0 || read(fd, magic, sizeof magic) != sizeof magic ||
        memcmp(magic, "\177ELF", sizeof magic) != 0 ||
        pattern_list_matches(SPAN("*gold* *lld* *mold*"), name))
        return false;
    if (span_ends_with(name, SPAN("ld.bfd")))
        return true;
    void *bytes = mmap(NULL, (size_t)file.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (bytes == MAP_FAILED)
        return false;
    const char mark[] = "GNU ld %s\n";
    bool is_found = memmem(bytes, (size_t)file.st_size, mark, sizeof mark) != NULL;
    munmap(bytes, (size_t)file.st_size);
    return is_found;
}

bool linker_find(struct linker *linker, const char *called_as)
{
    *linker = (struct linker){0};
    const char *name = span_basename(span_of(called_as)).data;
    bool by_driver = name != called_as; /* a shell passes the bare name, and knows only PATH */
    bool is_found = (by_driver && ask_clang(linker, name)) ||
                    (by_driver && search(linker, getenv("COMPILER_PATH"), name)) ||
                    search(linker, getenv("PATH"), name) || search(linker, "/usr/bin:/bin", name);
    if (!is_found)
        return false;
    linker->name = by_driver ? linker->path : called_as;
    linker->is_gnu_ld = is_gnu_ld(linker->real_path);
    return true;
}

void linker_release(struct linker *linker)
{
    free(linker->path);
    free(linker->real_path);
}

void linker_exec(const struct linker *linker, char **arguments)
{
    if (!linker->is_gnu_ld) {
        const char *earlier = getenv(VISITED_VARIABLE);
        char *visited = NULL;
        if (asprintf(&visited, "%s:%s", earlier ? earlier : "", linker->real_path) >= 0)
            setenv(VISITED_VARIABLE, visited, true);
    }
    arguments[0] = (char *)linker->name;
    execvp(linker->path, arguments); /* which also runs a script that lacks "#!" */
}
