#include "audit/rtld/process.h"

#include "audit/policy/pattern.h"
#include "audit/record/sys.h"

/* Programs whose first operand is a script. */
#define INTERPRETERS \
    SPAN("python* pypy* perl* ruby* julia node lua* tclsh* sh bash dash zsh ksh csh tcsh")

enum {
    SCRIPT_POSITION_MAX = 8 /* the kernel nests four interpreters, each with an option */
};

struct process process;

void process_init(char **arguments, char **environment)
{
    size_t count = 0;
    while (environment[count])
        count++;
    process = (struct process){arguments, environment, count, (void *)(environment + count + 1)};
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

struct span process_executable(char *buffer)
{
    struct span path = process_ran_through_loader() ? NO_SPAN : sys_own_executable(buffer);
    return path.size ? path : span_of(process_exec_name());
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

/* After -c, -e or -m, alone or at the end of a group, comes code or a module, not a script. */
static bool takes_code(struct span option)
{
    char last = option.data[option.size - 1];
    return option.size == 1 ||
           (option.data[1] != '-' && (last == 'c' || last == 'e' || last == 'm'));
}

static struct span first_operand_if_file(void)
{
    for (size_t i = 1; i <= SCRIPT_POSITION_MAX && process.arguments[i]; i++) {
        struct span word = span_of(process.arguments[i]);
        if (!span_starts_with(word, SPAN("-"))) {
            struct stat64 file = {0};
            return sys_stat(word.data, &file, 0) == 0 && S_ISREG(file.st_mode) ? word : NO_SPAN;
        }
        if (takes_code(word))
            break;
    }
    return NO_SPAN;
}

struct span process_script(struct span executable)
{
    if (!process.arguments[0] || !process.arguments[1])
        return NO_SPAN;
    if (started_by_shebang())
        return span_of(process_exec_name());
    return pattern_list_matches(INTERPRETERS, span_basename(executable)) ? first_operand_if_file()
                                                                         : NO_SPAN;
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
