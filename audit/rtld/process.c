#include "audit/rtld/process.h"

#include "audit/base/pattern.h"
#include "audit/base/sys.h"
#include "audit/policy/config.h"

/* Programs whose first operand is a script. */
#define SHELLS SPAN("sh bash dash zsh ksh csh tcsh")
#define PYTHONS SPAN("python* pypy*")
#define OTHER_INTERPRETERS SPAN("perl* ruby* julia node lua* tclsh*")

enum {
    SCRIPT_POSITION_MAX = 8 /* the kernel nests four interpreters, each with an option */
};

struct process process;

void process_init(char **arguments, char **environment)
{
    size_t count = 0;
    bool is_counted = false;
    for (; environment[count]; count++)
        is_counted |= entry_value(environment[count], SPAN(COUNT_VARIABLE)) != NULL;
    process = (struct process){arguments, environment, count, (void *)(environment + count + 1),
                               is_counted};
}

ElfW(auxv_t) * process_auxv_entry(unsigned long type)
{
    for (ElfW(auxv_t) *entry = process.auxv; entry->a_type != AT_NULL; entry++)
        if (entry->a_type == type)
            return entry;
    return NULL;
}

uintptr_t process_auxv(unsigned long type)
{
    const ElfW(auxv_t) *entry = process_auxv_entry(type);
    return entry ? entry->a_un.a_val : 0;
}

/* The kernel passes a "#!" script's name to its interpreter. So does `cat /bin/cat`. */
static bool started_by_shebang(void)
{
    const char *name = process_exec_name();
    bool is_argument = false;
    for (size_t i = 1; i <= SCRIPT_POSITION_MAX && process.arguments[i] && !is_argument; i++)
        is_argument = span_equals(span_of(process.arguments[i]), span_of(name));
    if (!is_argument || process_ran_through_loader())
        return false;
    struct stat64 named = {0};
    struct stat64 running = {0};
    return sys_stat(name, &named, 0) == 0 && sys_stat("/proc/self/exe", &running, 0) == 0 &&
           (named.st_ino != running.st_ino || named.st_dev != running.st_dev);
}

/* Whether one of `letters`, which bring code or a module in a script's place, is in this option. */
static bool takes_code(struct span option, struct span letters, bool is_shell)
{
    if (option.size == 1) /* the script is on stdin */
        return true;
    for (size_t i = 1; i < option.size && option.data[1] != '-'; i++) {
        bool may_be_option = is_shell || i == 1 || i == option.size - 1; /* else a joined value */
        if (may_be_option && span_index(letters, option.data[i]) < letters.size)
            return option.data[1] != 'W' && option.data[1] != 'X' && option.data[1] != 'I';
    }
    return false;
}

/* A word after an option may be its value, as in `-W ignore`, so then the search goes on. */
static struct span first_operand_if_file(struct span code_letters, bool is_shell)
{
    bool follows_option = false;
    for (size_t i = 1; i <= SCRIPT_POSITION_MAX && process.arguments[i]; i++) {
        struct span word = span_of(process.arguments[i]);
        bool is_option = span_starts_with(word, SPAN("-"));
        struct stat64 file = {0};
        if (!is_option && sys_stat(word.data, &file, 0) == 0 && S_ISREG(file.st_mode))
            return word;
        if (is_option ? takes_code(word, code_letters, is_shell) : !follows_option)
            break;
        follows_option = is_option;
    }
    return NO_SPAN;
}

RARE static struct span script_of_r(void)
{
    for (size_t i = 1; i <= SCRIPT_POSITION_MAX && process.arguments[i]; i++) {
        const char *name = entry_value(process.arguments[i], SPAN("--file"));
        if (name || span_equals(span_of(process.arguments[i]), SPAN("-f")))
            return span_of(name ? name : process.arguments[i + 1]);
    }
    return NO_SPAN;
}

struct span process_script(struct span executable)
{
    if (!process.arguments[0] || !process.arguments[1])
        return NO_SPAN;
    if (started_by_shebang())
        return span_of(process_exec_name());
    struct span name = span_basename(executable);
    if (pattern_list_matches(SHELLS, name))
        return first_operand_if_file(SPAN("cs"), true);
    if (span_equals(name, SPAN("R")))
        return script_of_r();
    if (pattern_list_matches(PYTHONS, name))
        return first_operand_if_file(SPAN("cm"), false);
    return pattern_list_matches(OTHER_INTERPRETERS, name) ? first_operand_if_file(SPAN("eE"), false)
                                                          : NO_SPAN;
}

struct span process_real_path(const char *path, char *buffer)
{
    int fd = sys_open(path, O_PATH, 0);
    if (fd < 0)
        return NO_SPAN;
    char link[sizeof "/proc/self/fd/" + DECIMAL_DIGITS_MAX];
    *write_decimal(span_copy(link, SPAN("/proc/self/fd/")), (unsigned long)fd) = '\0';
    long size = SYS_CALL(SYS_readlinkat, AT_FDCWD, link, buffer, SYS_PATH_MAX);
    sys_close(fd);
    return size > 0 && buffer[0] == '/' ? (struct span){buffer, (size_t)size} : NO_SPAN;
}

bool process_is_own_auditor(struct span list, struct span item)
{
    if (span_equals(span_basename(item), SPAN("libcensus-audit.so")))
        return true;
    /* Under another name, it is ours if it is all that the list holds. */
    while (list.size) {
        struct span other = span_take_until(&list, ':');
        if (other.size && !span_equals(other, item))
            return false;
    }
    return item.size > 0;
}

char *process_write_auditor_path(char *to, struct span item)
{
    size_t token = span_search(item, SPAN("$LIB"));
    to = span_copy(to, span_head(item, token));
    if (token == item.size)
        return to;
    /* Whatever this loader puts for $LIB, an installation has these two folders. */
    to = span_copy(to, sizeof(long) == sizeof(uint64_t) ? SPAN("lib64") : SPAN("lib32"));
    return span_copy(to, span_skip(item, token + SPAN("$LIB").size));
}
