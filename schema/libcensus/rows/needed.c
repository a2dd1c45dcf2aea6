#include "schema/libcensus/rows/needed.h"

#include "linkstamp/base/path.h"
#include "linkstamp/elf/stamp.h"
#include "schema/libcensus/rows/shared_rows.h"

#define SYSTEM_FOLDERS "/usr/lib/x86_64-linux-gnu:/usr/lib/aarch64-linux-gnu:/usr/lib64:/usr/lib"

static char *expand(struct span folder, const char *origin, const char *name)
{
    size_t size = span_starts_with(folder, SPAN("$ORIGIN"))     ? SPAN("$ORIGIN").size
                  : span_starts_with(folder, SPAN("${ORIGIN}")) ? SPAN("${ORIGIN}").size
                                                                : 0;
    return format("%s%.*s/%s", size ? origin : "", SPAN_ARGUMENTS(span_skip(folder, size)), name);
}

static bool add_from(struct batch *batch, struct file_set *set, const struct binary *user,
                     const char *folders, const char *name)
{
    AUTO_FREE char *origin = path_directory(user->path);
    for (struct span rest = span_of(folders); rest.size;) {
        AUTO_FREE char *path = expand(span_take_until(&rest, ':'), origin, name);
        AUTO(binary_close) struct binary library = BINARY_CLOSED;
        struct error ignored;
        if (path[0] != '/' || !binary_open(&library, path, ELF_C_READ, &ignored) ||
            gelf_getclass(library.elf) != gelf_getclass(user->elf))
            continue;
        struct file_identity file = binary_identity(&library);
        file_set_add(set, stage_file(batch, &file, KNOWN_BY_NAME, AS_IT_IS_NOW),
                     SPAN(EVIDENCE_NEEDED));
        return true;
    }
    return false;
}

struct digest stage_needed(struct batch *batch, const struct binary *binary,
                           struct strings *missing)
{
    AUTO(strings_release) struct strings names = {0};
    AUTO(strings_release) struct strings paths = {0};
    binary_dynamic_strings(binary, DT_NEEDED, &names);
    binary_dynamic_strings(binary, DT_RUNPATH, &paths);
    binary_dynamic_strings(binary, DT_RPATH, &paths);
    AUTO_FREE char *folders =
        paths.count ? format("%s:" SYSTEM_FOLDERS, paths.items[0]) : format(SYSTEM_FOLDERS);
    AUTO(file_set_release) struct file_set set = {NULL, 0};
    for (size_t i = 0; i < names.count; i++)
        if (!add_from(batch, &set, binary, folders, names.items[i]))
            strings_add(missing, span_of(names.items[i]));
    return stage_set(batch, &set);
}
