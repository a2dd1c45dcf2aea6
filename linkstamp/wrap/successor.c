#include "linkstamp/wrap/successor.h"

#include <string.h>
#include <sys/auxv.h>

#include "linkstamp/base/installation.h"
#include "linkstamp/base/path.h"

static bool is_listed(const char *list, const char *real_path)
{
    for (struct span rest = span_of(list); rest.size;)
        if (span_equals(span_take_until(&rest, ':'), span_of(real_path)))
            return true;
    return false;
}

bool successor_try(struct successor *successor, const char *path, const char *visited)
{
    AUTO_FREE char *real_path = path_is_program(path) ? realpath(path, NULL) : NULL;
    if (!real_path || is_our_wrapper(real_path) || is_listed(visited, real_path))
        return false;
    successor->path = must(strdup(path));
    successor->program =
        is_stub(real_path) ? format("%s" REAL_SUFFIX, real_path) : must(strdup(path));
    successor->real_path = TAKE(real_path);
    return true;
}

char *path_in_listed_folder(struct span folder, const char *name)
{
    folder = folder.size ? folder : SPAN(".");
    return format("%.*s%s%s", SPAN_ARGUMENTS(folder),
                  folder.data[folder.size - 1] == '/' ? "" : "/", name);
}

bool successor_search(struct successor *successor, const char *folders, const char *name,
                      const char *visited)
{
    for (struct span rest = span_of(folders); rest.size;) {
        AUTO_FREE char *candidate = path_in_listed_folder(span_take_until(&rest, ':'), name);
        if (successor_try(successor, candidate, visited))
            return true;
    }
    return false;
}

bool successor_of_stub(struct successor *successor)
{
    struct span called = span_of((const char *)getauxval(AT_EXECFN));
    if (!span_ends_with(called, SPAN(WRAPPER_SUFFIX)))
        return false;
    called.size -= SPAN(WRAPPER_SUFFIX).size;
    successor->path = span_to_string(called);
    successor->real_path = span_to_string(called);
    successor->program = format("%s" REAL_SUFFIX, successor->path);
    return true;
}

void successor_release(struct successor *successor)
{
    free(successor->path);
    free(successor->real_path);
    free(successor->program);
    *successor = (struct successor){0};
}
