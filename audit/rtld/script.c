#include "audit/rtld/script.h"

#include "audit/base/pattern.h"
#include "audit/base/sys.h"
#include "audit/rtld/java.h"
#include "audit/rtld/process.h"

/* Programs whose first operand is a script. */
#define SHELLS SPAN("sh bash dash zsh ksh csh tcsh")
#define PYTHONS SPAN("python* pypy*")
#define OTHER_INTERPRETERS SPAN("perl* ruby* julia node lua* tclsh*")

enum {
    SCRIPT_POSITION_MAX = 8 /* the kernel nests four interpreters, each with an option */
};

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

struct span script_find(struct span executable)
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
    if (span_equals(name, SPAN("java")))
        return java_read_arguments().jar;
    if (pattern_list_matches(PYTHONS, name))
        return first_operand_if_file(SPAN("cm"), false);
    return pattern_list_matches(OTHER_INTERPRETERS, name) ? first_operand_if_file(SPAN("eE"), false)
                                                          : NO_SPAN;
}
