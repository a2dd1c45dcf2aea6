#include "linkstamp/wrap/linker.h"

#include <dirent.h>
#include <elf.h>
#include <string.h>
#include <sys/stat.h>

#include "audit/base/pattern.h"
#include "audit/base/sys.h"
#include "linkstamp/base/command.h"
#include "linkstamp/elf/archive.h"
#include "linkstamp/wrap/clang.h"

/* Other wrappers that were run on the way here, and may call the next `ld` in turn. */
#define VISITED_VARIABLE "LIBCENSUS_LD_VISITED"

#ifdef __aarch64__
#define NATIVE_TARGETS SPAN("aarch64-*linux*")
#define NATIVE_MACHINE EM_AARCH64
#else
#define NATIVE_TARGETS SPAN("x86_64-*linux*")
#define NATIVE_MACHINE EM_X86_64
#endif

/* On PATH, a cross gcc looks for its linker under the target's name. */
static bool search_for_target(struct successor *file, const char *name, const char *visited)
{
    struct span gcc = span_basename(span_of(getenv("COLLECT_GCC")));
    struct span target = span_head(gcc, span_search(gcc, SPAN("-gcc")));
    target = span_head(target, span_search(target, SPAN("-g++")));
    target = span_head(target, span_search(target, SPAN("-gfortran")));
    if (target.size == gcc.size || pattern_matches(NATIVE_TARGETS, target))
        return false;
    AUTO_FREE char *prefixed = format("%.*s-%s", SPAN_ARGUMENTS(target), name);
    return successor_search(file, getenv("PATH"), prefixed, visited);
}

/* Of an object, or of the first member of an archive. For another file, all zero. */
static Elf32_Ehdr header_of(const char *path)
{
    Elf32_Ehdr header = {0};
    struct stat file;
    if (stat(path, &file) != 0 || !S_ISREG(file.st_mode)) /* reading a pipe would empty it */
        return header;
    struct error ignored;
    AUTO(archive_close) struct archive archive;
    if (!archive_open(&archive, path, &ignored))
        sys_read_file(path, &header, sizeof header);
    else if (archive.member_count)
        span_copy((char *)&header, span_head(archive.members[0].bytes, sizeof header));
    if (memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return (Elf32_Ehdr){0};
    return header;
}

/* How the names of the linkers start that take the first object; NULL if that is a native one. */
static const char *foreign_processor(const struct link_request *request)
{
    static const struct {
        unsigned machine;
        const char *name;
    } processors[] = {{EM_AARCH64, "aarch64"}, {EM_ARM, "arm"},     {EM_MIPS, "mips"},
                      {EM_PPC64, "powerpc64"}, {EM_RISCV, "riscv"}, {EM_S390, "s390"},
                      {EM_X86_64, "x86_64"}};
    Elf32_Ehdr header = {0};
    for (size_t i = 0; i < request->input_count && !header.e_machine; i++)
        header = header_of(request->inputs[i]);
    unsigned machine = header.e_ident[EI_DATA] == ELFDATA2MSB ? __builtin_bswap16(header.e_machine)
                                                              : header.e_machine;
    for (size_t i = 0; i < COUNT_OF(processors) && machine != NATIVE_MACHINE; i++)
        if (processors[i].machine == machine)
            return processors[i].name;
    return NULL;
}

static bool search_folder(struct successor *file, struct span folder, const char *pattern,
                          const char *visited)
{
    AUTO_FREE char *path = path_in_listed_folder(folder, "");
    AUTO_FREE struct dirent **entries = NULL;
    bool is_found = false;
    for (int i = 0, count = scandir(path, &entries, NULL, alphasort); i < count; i++) {
        AUTO_FREE struct dirent *entry = entries[i];
        AUTO_FREE char *linker = path_in_listed_folder(folder, entry->d_name);
        if (!is_found && pattern_matches(span_of(pattern), span_of(entry->d_name)))
            is_found = successor_try(file, linker, visited);
    }
    return is_found;
}

/*
 * A cross compiler that the auditor does not reach, such as a static one, names the wrapper as its
 * linker. Where a build then runs that by itself, only the objects tell which linker was meant.
 */
static bool search_for_objects(struct successor *file, const char *called_as,
                               const struct link_request *request, const char *visited)
{
    if (getenv("COLLECT_GCC") || !pattern_matches(SPAN("*/linkers/ld*"), span_of(called_as)))
        return false;
    const char *processor = foreign_processor(request);
    if (!processor)
        return false;
    AUTO_FREE char *names = format("%s*-%s", processor, span_basename(span_of(called_as)).data);
    for (struct span rest = span_of(getenv("PATH")); rest.size;)
        if (search_folder(file, span_take_until(&rest, ':'), names, visited))
            return true;
    return false;
}

static bool search(struct linker *linker, const char *called_as, const struct link_request *request)
{
    struct successor *file = &linker->file;
    const char *visited = getenv(VISITED_VARIABLE);
    const char *name = span_basename(span_of(called_as)).data;
    if (span_equals(span_of(called_as),
                    span_of(getenv("MOLD_PATH")))) /* see audit/rtld/compilers.c */
        return successor_try(file, called_as, visited);
    bool by_driver = name != called_as; /* a shell passes the bare name, and knows only PATH */
    if (!(by_driver && (successor_search(file, getenv("COMPILER_PATH"), name, visited) ||
                        search_for_target(file, name, visited) ||
                        search_for_objects(file, called_as, request, visited))) &&
        !successor_search(file, getenv("PATH"), name, visited))
        successor_search(file, "/usr/bin:/bin", name, visited);
    if (by_driver)
        clang_correct_choice(file, name, request, visited);
    linker->name = by_driver ? file->path : called_as;
    return file->path != NULL;
}

/* The one program lld is also a linker for Windows, macOS and WebAssembly. */
static bool is_for_elf(const struct linker *linker, const struct link_request *request)
{
    if (request->flavor)
        return strcmp(request->flavor, "gnu") == 0;
    return pattern_list_matches(SPAN("ld ld.* *-ld *-ld.*"),
                                span_basename(span_of(linker->name))) &&
           !span_contains(span_basename(span_of(linker->name)), SPAN("wasm"));
}

bool linker_find(struct linker *linker, const char *called_as, const struct link_request *request)
{
    *linker = (struct linker){.name = called_as};
    if (!successor_of_stub(&linker->file) && !search(linker, called_as, request))
        return false;
    linker->kind = linker_kind_of(linker->file.real_path, linker->file.program);
    if (linker->kind == LINKER_LLD && !is_for_elf(linker, request))
        linker->kind = LINKER_UNKNOWN;
    return true;
}

void linker_exec(const struct linker *linker, char **arguments)
{
    if (linker->kind == LINKER_UNKNOWN) {
        const char *earlier = getenv(VISITED_VARIABLE);
        char *visited = NULL;
        if (asprintf(&visited, "%s:%s", earlier ? earlier : "", linker->file.real_path) >= 0)
            setenv(VISITED_VARIABLE, visited, true);
    }
    arguments[0] = (char *)linker->name;
    execvp(linker->file.program, arguments); /* which also runs a script that lacks "#!" */
}

char *linker_ask_version(const struct linker *linker)
{
    const char *arguments[] = {linker->name, "--version", NULL};
    AUTO_FREE char *answer = NULL;
    unsetenv("LD_AUDIT"); /* this is no run of the user's */
    if (command_run(&(struct command){.program = linker->file.program, arguments}, &answer) != 0)
        return NULL;
    answer[strcspn(answer, "\n")] = '\0';
    return TAKE(answer);
}
