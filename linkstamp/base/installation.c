#include "linkstamp/base/installation.h"

#include <limits.h>
#include <string.h>
#include <sys/auxv.h>

#include "linkstamp/base/path.h"

enum {
    LINKS_FOLLOWED_MAX = 16
};

static char *folder_beside(const char *program)
{
    AUTO_FREE char *directory = path_directory(program);
    AUTO_FREE char *folder = path_normalize(SPAN("../lib/libcensus"), span_of(directory));
    AUTO_FREE char *wrapper = format("%s/" LINKER_WRAPPER_NAME, folder);
    return access(wrapper, F_OK) == 0 ? TAKE(folder) : NULL;
}

static char *find_folder(void)
{
    AUTO_FREE char *current = getcwd(NULL, 0);
    AUTO_FREE char *program =
        path_normalize(span_of((const char *)getauxval(AT_EXECFN)), span_of(current));
    for (int followed = 0; followed < LINKS_FOLLOWED_MAX; followed++) {
        char *folder = folder_beside(program);
        char target[PATH_MAX];
        ssize_t size = folder ? -1 : readlink(program, target, sizeof target);
        if (folder)
            return folder;
        if (size <= 0)
            break;
        AUTO_FREE char *directory = path_directory(program);
        free(program);
        program = path_normalize((struct span){target, (size_t)size}, span_of(directory));
    }
    AUTO_FREE char *real = path_resolve("/proc/self/exe");
    return folder_beside(real);
}

char *installation_folder(struct error *error)
{
    char *folder = find_folder();
    if (!folder)
        error_set(error, false,
                  "lib/libcensus is not beside this program; run 'meson install', and use the one "
                  "in the installed bin");
    return folder;
}

bool is_stub(const char *real_path)
{
    AUTO_FREE char *moved = format("%s" REAL_SUFFIX, real_path);
    AUTO(unmap_file) struct span bytes = NO_SPAN;
    const char mark[] = STUB_NAME;
    return access(moved, X_OK) == 0 && map_file(real_path, &bytes) && bytes.size &&
           memmem(bytes.data, bytes.size, mark, sizeof mark);
}

bool is_our_wrapper(const char *real_path)
{
    struct span name = span_basename(span_of(real_path));
    return span_equals(name, SPAN(LINKER_WRAPPER_NAME)) ||
           span_equals(name, SPAN(LAUNCHER_WRAPPER_NAME));
}
