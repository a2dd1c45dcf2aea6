#include "linkstamp/wrap/libraries.h"

#include <string.h>

#include "audit/base/pattern.h"
#include "linkstamp/base/path.h"

/* rustc links copies of some libraries from a folder with a random name. */
static void remove_temporary_name(char *path)
{
    for (struct span rest = span_of(path); rest.size;) {
        struct span part = span_take_until(&rest, '/');
        if (pattern_matches(SPAN("rustc??????"), part) && span_index(rest, '/') == rest.size &&
            span_ends_with(rest, SPAN(".rlib")))
            span_copy((char *)part.data, SPAN("rustcXXXXXX"));
    }
}

/* Also notes the way there, if it is not the real path. */
static char *stamp_path(const char *path, struct findings *findings)
{
    const char *directory = findings->directory;
    AUTO_FREE char *real = path_resolve(path);
    AUTO_FREE char *as_given = path_normalize(span_of(path), span_of(directory));
    if (strcmp(as_given, real) != 0) {
        AUTO_FREE char *absolute =
            path[0] == '/' || !directory ? format("%s", path) : format("%s/%s", directory, path);
        strings_add(&findings->opened_as, span_of(absolute));
    }
    remove_temporary_name(real);
    if (!directory || strcmp(directory, "/") == 0)
        return TAKE(real);
    AUTO_FREE char *relative = path_relative(directory, real);
    bool is_inside = !span_starts_with(span_of(relative), SPAN("../"));
    return is_inside || (path[0] != '/' && strcmp(as_given, real) == 0) ? TAKE(relative)
                                                                        : TAKE(real);
}

static bool has_contributed(const struct input_archive *archive)
{
    size_t count = archive->file.member_count;
    return count ? memchr(archive->is_taken, true, count) != NULL : archive->traced.count > 0;
}

/* The name that DT_NEEDED gives a library: its SONAME, else the path or name it was found by. */
static bool is_needed_as(const struct binary *library, const char *needed)
{
    if (strcmp(library->path, needed) == 0 ||
        span_equals(span_basename(span_of(library->path)), span_of(needed)))
        return true;
    AUTO(strings_release) struct strings sonames = {0};
    binary_dynamic_strings(library, DT_SONAME, &sonames);
    return strings_contain(&sonames, needed);
}

/* The likeliest files are opened first: those of that very name, then libx.so for libx.so.1. */
static int likelihood_rank(const char *path, const char *needed)
{
    struct span name = span_basename(span_of(path));
    struct span wanted = span_basename(span_of(needed));
    if (span_equals(name, wanted))
        return 0;
    if (span_starts_with(wanted, name))
        return 1;
    return span_ends_with(name, SPAN(".o")) || span_ends_with(name, SPAN(".a")) ? -1 : 2;
}

static bool open_needed(struct binary *file, const struct strings *files, const char *needed)
{
    for (int rank = 0; rank <= 2; rank++) {
        for (size_t i = 0; i < files->count; i++) {
            struct error ignored;
            if (likelihood_rank(files->items[i], needed) != rank)
                continue;
            if (binary_open(file, files->items[i], ELF_C_READ_MMAP, &ignored) &&
                is_needed_as(file, needed))
                return true;
            binary_close(file);
        }
    }
    return false;
}

void libraries_find(struct libraries *libraries, struct findings *findings)
{
    const struct inputs *inputs = findings->inputs;
    for (size_t i = 0; i < inputs->archive_count; i++)
        if (has_contributed(&inputs->archives[i]))
            *APPEND(libraries->items, libraries->count) =
                (struct library){.path = stamp_path(inputs->archives[i].path, findings),
                                 .archive = &inputs->archives[i],
                                 .file = BINARY_CLOSED};
    AUTO(strings_release) struct strings needed = {0};
    binary_dynamic_strings(findings->output, DT_NEEDED, &needed);
    for (size_t i = 0; i < needed.count; i++) {
        struct binary file;
        if (!open_needed(&file, &inputs->files, needed.items[i]))
            continue;
        /* It is mapped, and there may be more libraries than descriptors. */
        if (needed.count > FOPEN_MAX && elf_cntl(file.elf, ELF_C_FDREAD) == 0) {
            close(file.fd);
            file.fd = -1;
        }
        *APPEND(libraries->items, libraries->count) =
            (struct library){.path = stamp_path(file.path, findings),
                             .needed_as = must(strdup(needed.items[i])),
                             .file = file,
                             .exports = symbol_table_of(file.elf, SHT_DYNSYM)};
    }
}

void libraries_release(struct libraries *libraries)
{
    for (size_t i = 0; i < libraries->count; i++) {
        free(libraries->items[i].path);
        free(libraries->items[i].needed_as);
        binary_close(&libraries->items[i].file);
    }
    free(libraries->items);
}
