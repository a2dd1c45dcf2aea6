#include "linkstamp/wrap/trace.h"

#include "audit/base/pattern.h"

enum line_kind {
    LINE_OTHER,
    LINE_FILE,
    LINE_MEMBER,
    LINE_OURS,
};

/* bfd writes "(archive)member", the others "archive(member)". Names may hold parentheses too. */
static bool take_member(struct inputs *inputs, struct span line, enum linker_kind linker)
{
    bool is_bfd = linker == LINKER_BFD;
    if (!(is_bfd ? span_starts_with(line, SPAN("(")) : span_ends_with(line, SPAN(")"))))
        return false;
    line = is_bfd ? span_skip(line, 1) : span_head(line, line.size - 1);
    for (struct span member = line; span_take_until(&member, is_bfd ? ')' : '('), member.size;) {
        if (!is_bfd &&
            (span_contains(member, SPAN("):")) || span_index(member, '\t') < member.size))
            continue; /* a remark about a member */
        struct input_archive *archive =
            inputs_add_archive(inputs, span_head(line, line.size - member.size - 1));
        if (archive) {
            strings_add(&archive->traced, span_basename(member));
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
    const struct span attempt = SPAN("attempt to open ");
    for (size_t i = 0; i < our_objects->count; i++) {
        struct span path = span_of(our_objects->items[i]);
        if (span_equals(line, path) ||
            (span_starts_with(line, SPAN("trace: ")) && span_ends_with(line, path)) ||
            (span_starts_with(line, attempt) &&
             span_starts_with(span_skip(line, attempt.size), path)))
            return true;
    }
    return false;
}

/* Such as "main.o: reference to puts", or a row of a table. */
static bool is_remark(struct span line)
{
    return span_contains(line, SPAN(": ")) || span_index(line, '\t') < line.size;
}

static enum line_kind take_line(struct inputs *inputs, struct span line,
                                const struct trace_request *request)
{
    if (line.size == 0)
        return LINE_OTHER;
    if (is_ours(line, request->our_objects))
        return LINE_OURS;
    if (take_member(inputs, line, request->linker))
        return LINE_MEMBER;
    if (inputs_add_file(inputs, line) || inputs_add_file(inputs, path_in_old_form(line)))
        return LINE_FILE;
    if (pattern_matches(SPAN("*: mode *"), line))
        return LINE_FILE;
    /* A plugin's temporary objects, as for LTO or offloading, are gone by now. */
    bool is_temporary = span_starts_with(line, SPAN("/")) ||
                        pattern_list_matches(SPAN("*.o *debugobj* *lto.tmp"), line);
    if (!is_temporary || is_remark(line) || span_starts_with(line, SPAN("removing ")))
        return LINE_OTHER;
    inputs->has_temporaries = true;
    return LINE_FILE;
}

struct span trace_parse(struct inputs *inputs, struct span text, struct trace_request request,
                        FILE *passed_on)
{
    struct span version = NO_SPAN;
    if (request.has_our_version && span_starts_with(text, SPAN("GNU ")))
        version = span_take_until(&text, '\n');
    /* The table of --cref comes last, and is full of names of files. */
    while (text.size && !span_starts_with(text, SPAN("Cross Reference Table\n"))) {
        struct span whole = span_head(text, span_index(text, '\n') + 1);
        enum line_kind kind = take_line(inputs, span_take_until(&text, '\n'), &request);
        bool is_wanted = kind == LINE_OTHER || (kind == LINE_FILE && request.users_level >= 1) ||
                         (kind == LINE_MEMBER && request.users_level >= 2);
        inputs->has_users_output |= is_wanted;
        if (passed_on && is_wanted)
            fwrite(whole.data, 1, whole.size, passed_on);
    }
    inputs->has_users_output |= text.size > 0;
    if (passed_on && text.size)
        fwrite(text.data, 1, text.size, passed_on);
    return version;
}
