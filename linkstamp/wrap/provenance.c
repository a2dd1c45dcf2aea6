#include "linkstamp/wrap/provenance.h"

#include <string.h>

#include "linkstamp/base/path.h"
#include "linkstamp/elf/archive.h"
#include "linkstamp/elf/stamp.h"

/* An archive under the name that the stamp gives it. */
struct contribution {
    char *path;
    const char *evidence;
    const struct strings *members;
};

/* The real path; but relative if it lies in the build folder, or was reached from there. */
static char *stamp_path(const char *path, const char *directory)
{
    AUTO_FREE char *real = path_resolve(path);
    if (!directory || strcmp(directory, "/") == 0)
        return TAKE(real);
    AUTO_FREE char *relative = path_relative(directory, real);
    AUTO_FREE char *as_given = path_normalize(span_of(path), span_of(directory));
    bool is_inside = !span_starts_with(span_of(relative), SPAN("../"));
    return is_inside || (path[0] != '/' && strcmp(as_given, real) == 0) ? TAKE(relative)
                                                                        : TAKE(real);
}

/* Takes out the members that --gc-sections dropped again, and says how sure the rest are. */
static const char *weigh(struct traced_archive *archive, const struct link_request *request,
                         bool used_lto, const struct symbol_set *symbols)
{
    strings_sort_unique(&archive->members);
    if (!request->collects_garbage)
        return used_lto ? EVIDENCE_UNCONFIRMED : EVIDENCE_TRACED;
    bool is_checked = symbols->size && archive_keep_survivors(archive->path, archive->is_thin,
                                                              symbols, &archive->members);
    return is_checked ? EVIDENCE_SYMBOLS : EVIDENCE_UNCONFIRMED;
}

static int compare_contributions(const void *a, const void *b)
{
    return strcmp(((const struct contribution *)a)->path, ((const struct contribution *)b)->path);
}

/* One archive may have been reached by several names. Returns how many entries were one. */
static size_t put_archive(struct writer *writer, const struct contribution *first, size_t count)
{
    AUTO(strings_release) struct strings members = {0};
    size_t same = 0;
    for (; same < count && strcmp(first[same].path, first->path) == 0; same++)
        for (size_t i = 0; i < first[same].members->count; i++)
            strings_add(&members, span_basename(span_of(first[same].members->items[i])));
    strings_sort_unique(&members);
    if (members.count == 0)
        return same;
    size_t field = field_open(writer, FIELD_ARCHIVE);
    field_put(writer, FIELD_PATH, span_of(first->path));
    field_put(writer, FIELD_EVIDENCE, span_of(first->evidence));
    /* The second half of the room is kept for the libraries themselves. */
    for (size_t i = 0; i < members.count && writer->size < writer->capacity / 2; i++)
        field_put(writer, FIELD_MEMBER, span_of(members.items[i]));
    field_close(writer, field);
    return same;
}

static void put_archives(struct writer *writer, const struct link_request *request,
                         const struct binary *output, struct trace *trace, const char *directory)
{
    trace_find_thin_members(trace);
    AUTO(symbol_set_release) struct symbol_set symbols = {NULL, 0};
    if (request->collects_garbage && !request->drops_symbols && !trace->used_lto)
        symbols = binary_symbols(output);
    size_t count = trace->archive_count;
    AUTO_FREE struct contribution *all = must(calloc(count + 1, sizeof *all));
    for (size_t i = 0; i < count; i++) {
        struct traced_archive *archive = &trace->archives[i];
        all[i].evidence = weigh(archive, request, trace->used_lto, &symbols);
        all[i].path = stamp_path(archive->path, directory);
        all[i].members = &archive->members;
    }
    qsort(all, count, sizeof *all, compare_contributions);
    for (size_t i = 0; i < count;)
        i += put_archive(writer, all + i, count - i);
    for (size_t i = 0; i < count; i++)
        free(all[i].path);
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

static bool put_if_needed_as(struct writer *writer, const char *path, const char *needed,
                             const char *directory)
{
    struct error ignored;
    AUTO(binary_close) struct binary library = BINARY_CLOSED;
    if (!binary_open(&library, path, ELF_C_READ, ELF_K_ELF, &ignored) ||
        !is_needed_as(&library, needed))
        return false;
    struct file_identity file = binary_identity(&library);
    AUTO_FREE char *name = stamp_path(path, directory);
    size_t field = field_open(writer, FIELD_NEEDED);
    field_put(writer, FIELD_PATH, span_of(name));
    field_put(writer, FIELD_SONAME, span_of(needed));
    field_put(writer, FIELD_BUILD_ID, file.build_id);
    field_put(writer, FIELD_STAMP_ID, file.stamp_id);
    field_close(writer, field);
    return true;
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

static void put_needed(struct writer *writer, const struct trace *trace, const char *needed,
                       const char *directory)
{
    for (int rank = 0; rank <= 2; rank++)
        for (size_t i = 0; i < trace->files.count; i++)
            if (likelihood_rank(trace->files.items[i], needed) == rank &&
                put_if_needed_as(writer, trace->files.items[i], needed, directory))
                return;
}

void provenance_put(struct writer *writer, const struct link_request *request,
                    const struct binary *output, struct trace *trace, const char *directory)
{
    field_put(writer, FIELD_OUTPUT_KIND, span_of(binary_kind(output)));
    AUTO(strings_release) struct strings compilers = {0};
    binary_compilers(output, &compilers);
    for (size_t i = 0; i < compilers.count; i++)
        field_put(writer, FIELD_COMPILER, span_of(compilers.items[i]));

    put_archives(writer, request, output, trace, directory);

    AUTO(strings_release) struct strings needed = {0};
    binary_dynamic_strings(output, DT_NEEDED, &needed);
    strings_sort_unique(&needed);
    for (size_t i = 0; i < needed.count; i++)
        put_needed(writer, trace, needed.items[i], directory);
}
