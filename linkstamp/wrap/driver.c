#include "linkstamp/wrap/driver.h"

#include <limits.h>
#include <string.h>

#include "audit/base/pattern.h"
#include "linkstamp/base/path.h"

#define DRIVERS        \
    SPAN(CLANG_DRIVERS \
         " *gcc* *g++* *fortran* cc c++ rustc icc icpc ifort nvc* pgc* pgf* crayftn ftn*")

enum {
    COMMAND_LINE_SIZE_MAX = 16 << 20
};

char *process_program(pid_t process)
{
    AUTO_FREE char *link = format("/proc/%d/exe", process);
    char path[PATH_MAX];
    ssize_t size = readlink(link, path, sizeof path);
    return size > 0 ? span_to_string((struct span){path, (size_t)size}) : NULL;
}

void process_words(pid_t process, struct strings *words)
{
    AUTO_FREE char *path = format("/proc/%d/cmdline", process);
    size_t size = 0;
    AUTO_FREE char *line = read_file(path, COMMAND_LINE_SIZE_MAX, &size);
    for (struct span rest = {line, line ? size : 0}; rest.size;)
        strings_add(words, span_take_until(&rest, '\0'));
}

/* /proc/PID/stat starts "pid (name) state parent". */
static pid_t parent_of(pid_t process)
{
    AUTO_FREE char *path = format("/proc/%d/stat", process);
    size_t size;
    AUTO_FREE char *status = read_file(path, BUFSIZ, &size);
    struct span rest = span_skip(span_of(status ? strrchr(status, ')') : NULL), SPAN(") S ").size);
    uint64_t parent;
    return span_to_number(span_take_until(&rest, ' '), &parent) ? (pid_t)parent : 0;
}

bool driver_find(struct driver *driver, pid_t parent)
{
    AUTO_FREE char *path = process_program(parent);
    if (span_ends_with(span_of(path), SPAN("/collect2"))) {
        parent = parent_of(parent);
        free(path);
        path = process_program(parent);
    } else if (!pattern_list_matches(DRIVERS, span_basename(span_of(path)))) {
        return false;
    }
    driver->path = TAKE(path);
    process_words(parent, &driver->words);
    return driver->words.count > 0;
}

void driver_release(struct driver *driver)
{
    free(driver->path);
    strings_release(&driver->words);
}
