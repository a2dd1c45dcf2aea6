#include "linkstamp/wrap/functions.h"

#include "audit/base/pattern.h"

#define RUNTIMES                                                                                \
    SPAN("*/libc.* */libc-2.* */libc_nonshared.a */libm.* */libm-2.* */libmvec* */libpthread* " \
         "*/libdl.* */librt.* */ld-linux* */libgcc* */libstdc++* */libc++* */libunwind.* "      \
         "*/libgfortran* */libquadmath* */libclang_rt.* */rustlib/*")

enum {
    NAME_SIZE_MAX = 4096
};

struct source {
    const struct library *library;
    size_t member;
    bool is_function; /* false where that is not known yet, in an archive */
};

struct sources {
    const struct findings *findings;
    const struct libraries *libraries;
    struct name_table in_archives; /* (library + 1) << 32 | member */
    struct name_table verdicts;    /* of is_wanted_by_archive: 1 for no, 2 for yes */
};

static void list_archives(struct sources *sources)
{
    for (size_t i = 0; i < sources->libraries->count; i++) {
        const struct input_archive *archive = sources->libraries->items[i].archive;
        struct archive_cursor cursor = {0};
        for (struct span name; archive && archive_next_symbol(&archive->file, &cursor, &name);) {
            uint64_t *place = archive->is_taken[cursor.member]
                                  ? name_table_add(&sources->in_archives, name)
                                  : NULL;
            if (place && !*place)
                *place = (uint64_t)(i + 1) << 32 | cursor.member;
        }
    }
}

static struct source source_of(const struct sources *sources, struct span name)
{
    const struct libraries *libraries = sources->libraries;
    const uint64_t *place = name_table_find(&sources->in_archives, name);
    if (place)
        return (struct source){&libraries->items[(*place >> 32) - 1], (uint32_t)*place, false};
    struct symbol symbol;
    for (size_t i = 0; i < libraries->count; i++)
        if (symbol_find(&libraries->items[i].exports, name, &symbol))
            return (struct source){&libraries->items[i], 0, symbol.is_function};
    return (struct source){NULL, 0, false};
}

static bool is_function(struct source source, struct span name)
{
    if (!source.library || !source.library->archive)
        return source.is_function;
    AUTO(member_object_close) struct member_object member = {0};
    archive_open_member(&source.library->archive->file, source.member, &member);
    struct symbol symbol;
    if (symbol_find(&member.object.table, name, &symbol))
        return symbol.is_function;
    return member.object.is_lto;
}

static bool is_in_build_folder(const struct library *library)
{
    return library->path[0] != '/';
}

static bool is_third_party(const struct library *library)
{
    return library && !is_in_build_folder(library) &&
           !pattern_list_matches(RUNTIMES, span_of(library->path));
}

static bool is_wanted_by_archive(void *context, struct span name)
{
    struct sources *sources = context;
    uint64_t *verdict = name_table_add(&sources->verdicts, name);
    if (!*verdict)
        *verdict = 1 + (!name_table_find(&sources->findings->code->defined, name) &&
                        is_third_party(source_of(sources, name).library));
    return *verdict == 2;
}

static void read_own_archives(struct sources *sources)
{
    const struct libraries *libraries = sources->libraries;
    struct effort *effort = sources->findings->effort;
    bool has_third_party = false;
    for (size_t i = 0; i < libraries->count; i++)
        has_third_party |= is_third_party(&libraries->items[i]);
    for (size_t i = 0; has_third_party && i < libraries->count; i++) {
        const struct input_archive *archive = libraries->items[i].archive;
        if (!archive || !is_in_build_folder(&libraries->items[i]))
            continue;
        for (size_t number = 0; number < archive->file.member_count; number++) {
            if (!archive->is_taken[number] || effort_is_spent(effort, "functions"))
                continue;
            AUTO(member_object_close) struct member_object member = {0};
            if (archive_open_member(&archive->file, number, &member))
                calls_read(&sources->findings->code->calls, &member.object,
                           (struct call_filter){is_wanted_by_archive, sources}, effort);
        }
    }
}

/* LTO inlines callers, so their absence proves nothing. */
static bool was_collected(const struct findings *findings, const struct call *call)
{
    return findings->knows_survivors && !findings->code->has_lto && call->caller &&
           !name_table_find(&findings->output_symbols, span_of(call->caller));
}

/* Takes the calls of one function, and returns how many those are. */
static size_t add_function(struct library_calls *found, const struct sources *sources,
                           const struct call *calls, size_t most)
{
    size_t count = 0;
    bool is_branch = false;
    for (; count < most && calls[count].function == calls->function; count++)
        is_branch |= calls[count].is_branch;
    struct span name = span_of(calls->function);
    struct source source = source_of(sources, name);
    if (!is_branch && !is_function(source, name))
        return count;
    for (size_t i = 0; i < count; i++)
        if (!was_collected(sources->findings, &calls[i]))
            *APPEND(found->items, found->count) = (struct library_call){
                source.library, calls->function, symbol_source_name(span_of(calls[i].caller))};
    return count;
}

struct library_calls functions_find(const struct findings *findings,
                                    const struct libraries *libraries)
{
    struct sources sources = {.findings = findings, .libraries = libraries};
    struct library_calls found = {NULL, 0};
    struct calls *calls = &findings->code->calls;
    list_archives(&sources);
    read_own_archives(&sources);
    calls_sort(calls);
    for (size_t i = 0; i < calls->count && !effort_is_spent(findings->effort, "functions");)
        i += add_function(&found, &sources, calls->edges + i, calls->count - i);
    name_table_release(&sources.in_archives);
    name_table_release(&sources.verdicts);
    return found;
}

/* The last quarter of the room is kept for the libraries themselves. */
static bool has_room(const struct writer *writer)
{
    return writer->size < writer->capacity / 4 * 3;
}

bool functions_put(struct writer *writer, const struct library_calls *calls,
                   const struct library *library, bool with_callers)
{
    const struct library_call *end = calls->items ? calls->items + calls->count : NULL;
    for (const struct library_call *call = calls->items; call != end;) {
        if (call->library != library) {
            call++;
            continue;
        }
        if (!has_room(writer))
            return false;
        size_t field = field_open(writer, FIELD_FUNCTION);
        const char *function = call->function;
        field_put(writer, FIELD_NAME, span_head(span_of(function), NAME_SIZE_MAX));
        for (struct span last = NO_SPAN; call != end && call->function == function;
             last = call++->caller)
            if (with_callers && has_room(writer) && !span_equals(call->caller, last))
                field_put(writer, FIELD_CALLER, span_head(call->caller, NAME_SIZE_MAX));
        field_close(writer, field);
    }
    return has_room(writer);
}
