#include "schema/libcensus/catalog/symlinks.h"

#include <limits.h>
#include <string.h>

#include "linkstamp/base/path.h"

enum {
    HOPS_MAX = 40 /* as in the kernel */
};

/* Follows `path` as if `root` were the root, and returns where it has led. */
static char *walk(const char *root, const char *path, struct strings *links)
{
    AUTO_FREE char *reached = must(strdup("/"));
    AUTO_FREE char *to_go = must(strdup(path));
    struct span rest = span_of(to_go);
    for (unsigned hops = 0; rest.size && hops < HOPS_MAX;) {
        AUTO_FREE char *next = path_normalize(span_take_until(&rest, '/'), span_of(reached));
        AUTO_FREE char *outside = format("%s%s", root, next);
        char target[PATH_MAX];
        ssize_t size = readlink(outside, target, sizeof target);
        if (size <= 0) {
            free(reached);
            reached = TAKE(next);
            continue;
        }
        hops++;
        strings_add(links, span_of(next));
        if (target[0] == '/')
            reached[1] = '\0';
        AUTO_FREE char *before = to_go;
        to_go = format("%.*s/%.*s", (int)size, target, SPAN_ARGUMENTS(rest));
        rest = span_of(to_go);
    }
    return rest.size ? NULL : format("%s%s", root, reached);
}

void symlinks_on_path(const char *path, struct strings *links)
{
    free(walk("", path, links));
}

char *symlinks_resolve_below(const char *root, const char *path)
{
    AUTO(strings_release) struct strings links = {0};
    return walk(root, path, &links);
}

bool symlink_stays_inside(const char *link, const char *path)
{
    size_t directory_size = strlen(link) - span_basename(span_of(link)).size;
    return strncmp(link, path, directory_size) == 0;
}
