#include "linkstamp/wrap/trace.h"

#include <string.h>
#include <sys/stat.h>

#include "audit/policy/pattern.h"
#include "linkstamp/elf/archive.h"

enum line_kind {
    LINE_OTHER,
    LINE_FILE,
    LINE_MEMBER,
    LINE_OURS,
};

static bool is_file(struct span path)
{
    AUTO_FREE char *name = span_to_string(path);
    struct stat file;
    return stat(name, &file) == 0 && !S_ISDIR(file.st_mode);
}

/* Libraries are listed each time that they are searched, mostly in quick succession. */
static bool is_recent_file(const struct strings *files, struct span path)
{
    const size_t recent = 16;
    for (size_t i = files->count > recent ? files->count - recent : 0; i < files->count; i++)
        if (span_equals(span_of(files->items[i]), path))
            return true;
    return false;
}

static struct traced_archive *find_archive(struct trace *trace, struct span path)
{
    for (size_t i = trace->archive_count; i-- > 0;)
        if (span_equals(span_of(trace->archives[i].path), path))
            return &trace->archives[i];
    return NULL;
}

static struct traced_archive *add_archive(struct trace *trace, struct span path)
{
    struct traced_archive *archive = APPEND(trace->archives, trace->archive_count);
    *archive = (struct traced_archive){.path = span_to_string(path)};
    return archive;
}

/* "(archive)member", where either name may hold parentheses too. */
static bool take_member(struct trace *trace, struct span line)
{
    if (!span_starts_with(line, SPAN("(")))
        return false;
    for (size_t end = 1; end + 1 < line.size; end++) {
        if (line.data[end] != ')')
            continue;
        struct span path = {line.data + 1, end - 1};
        struct traced_archive *archive = find_archive(trace, path);
        if (!archive && is_file(path))
            archive = add_archive(trace, path);
        if (archive) {
            strings_add(&archive->members, span_skip(line, end + 1));
            return true;
        }
    }
    return false;
}

/* Before binutils 2.32, a library that was searched for reads "-lname (path)". */
static struct span path_in_old_form(struct span line)
{
    size_t opening = span_search(line, SPAN(" ("));
    if (opening == line.size || span_index(line, ' ') != opening ||
        !span_ends_with(line, SPAN(")")))
        return NO_SPAN;
    return span_skip(span_head(line, line.size - 1), opening + 2);
}

static bool is_ours(struct span line, const struct strings *our_objects)
{
    for (size_t i = 0; i < our_objects->count; i++) {
        struct span path = span_of(our_objects->items[i]);
        size_t at =
            span_starts_with(line, SPAN("attempt to open ")) ? SPAN("attempt to open ").size : 0;
        if (span_equals(line, path) || (at && span_starts_with(span_skip(line, at), path)))
            return true;
    }
    return false;
}

static enum line_kind take_line(struct trace *trace, struct span line,
                                const struct strings *our_objects)
{
    if (line.size == 0)
        return LINE_OTHER;
    if (is_ours(line, our_objects))
        return LINE_OURS;
    if (take_member(trace, line))
        return LINE_MEMBER;
    struct span path = line;
    if (is_recent_file(&trace->files, path))
        return LINE_FILE;
    if (is_file(path) || is_file(path = path_in_old_form(line))) {
        trace->used_lto |= span_contains(path, SPAN(".ltrans"));
        strings_add(&trace->files, path);
        return LINE_FILE;
    }
    /* A plugin's temporary objects, as for LTO or offloading, are gone by now. */
    bool is_temporary = span_starts_with(line, SPAN("/")) || span_ends_with(line, SPAN(".o")) ||
                        span_contains(line, SPAN("debugobj"));
    trace->used_lto |= is_temporary && span_contains(line, SPAN("ltrans"));
    return is_temporary || pattern_matches(SPAN("*: mode *"), line) ? LINE_FILE : LINE_OTHER;
}

void trace_parse(struct trace *trace, struct span text, unsigned users_level,
                 const struct strings *our_objects, FILE *passed_on)
{
    /* The table of --cref comes last, and is full of names of files. */
    while (text.size && !span_starts_with(text, SPAN("\nCross Reference Table\n"))) {
        struct span whole = span_head(text, span_index(text, '\n') + 1);
        enum line_kind kind = take_line(trace, span_take_until(&text, '\n'), our_objects);
        if (kind == LINE_OTHER || (kind == LINE_FILE && users_level >= 1) ||
            (kind == LINE_MEMBER && users_level >= 2))
            fwrite(whole.data, 1, whole.size, passed_on);
    }
    if (text.size)
        fwrite(text.data, 1, text.size, passed_on);
    strings_sort_unique(&trace->files);
}

void trace_find_thin_members(struct trace *trace)
{
    for (size_t i = 0; i < trace->files.count; i++) {
        struct span path = span_of(trace->files.items[i]);
        if (pattern_list_matches(SPAN("*.o *.so *.so.*"), path) || find_archive(trace, path))
            continue;
        AUTO(strings_release) struct strings members = {0};
        archive_thin_members(path.data, &members);
        struct traced_archive *archive = NULL;
        for (size_t k = 0; k < members.count; k++) {
            if (!strings_contain_sorted(&trace->files, members.items[k]))
                continue;
            archive = archive ? archive : add_archive(trace, path);
            archive->is_thin = true;
            strings_add(&archive->members, span_of(members.items[k]));
        }
    }
}

void trace_release(struct trace *trace)
{
    strings_release(&trace->files);
    for (size_t i = 0; i < trace->archive_count; i++) {
        free(trace->archives[i].path);
        strings_release(&trace->archives[i].members);
    }
    free(trace->archives);
}
