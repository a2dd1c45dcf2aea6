#include "linkstamp/wrap/members.h"

#include "audit/base/pattern.h"
#include "linkstamp/elf/stamp.h"

static void mark_traced(const struct inputs *inputs, struct input_archive *archive)
{
    AUTO(name_table_release) struct name_table traced = {0};
    for (size_t i = 0; i < archive->traced.count; i++)
        name_table_add(&traced, span_of(archive->traced.items[i]));
    for (size_t i = 0; i < archive->file.member_count; i++) {
        /* bfd names the members of a thin archive like any other file. */
        AUTO_FREE char *path =
            traced.count || !archive->file.is_thin ? NULL : archive_member_path(&archive->file, i);
        archive->is_taken[i] =
            path ? name_table_find(&inputs->file_names, span_of(path))
                 : name_table_find(&traced, span_basename(archive->file.members[i].name));
    }
}

/* A member survives by a global symbol, or by a section that the linker never collects. */
static void drop_collected(const struct findings *findings, struct input_archive *archive)
{
    AUTO_FREE bool *has_symbol = must(calloc(archive->file.member_count + 1, sizeof(bool)));
    struct archive_cursor cursor = {0};
    for (struct span name; archive_next_symbol(&archive->file, &cursor, &name);)
        if (archive->is_taken[cursor.member] && !has_symbol[cursor.member])
            has_symbol[cursor.member] = name_table_find(&findings->output_symbols, name) &&
                                        !name_table_find(&findings->code->defined, name);
    for (size_t i = 0; i < archive->file.member_count; i++) {
        if (!archive->is_taken[i] || has_symbol[i])
            continue;
        /* LTO leaves no trace of what it inlined, so such a member is given the doubt. */
        AUTO(member_object_close) struct member_object member = {0};
        archive->is_taken[i] = !archive->file.index.size ||
                               !archive_open_member(&archive->file, i, &member) ||
                               member.object.is_lto || member.object.is_always_kept;
    }
}

/* Unless the user's own code is for LTO, the first member stands for all. */
static bool has_lto_member(const struct findings *findings, const struct input_archive *archive)
{
    for (size_t i = 0; i < archive->file.member_count; i++) {
        if (!archive->is_taken[i])
            continue;
        AUTO(member_object_close) struct member_object member = {0};
        archive_open_member(&archive->file, i, &member);
        if (member.object.is_lto || !findings->code->has_lto)
            return member.object.is_lto;
    }
    return false;
}

static const char *weigh(const struct findings *findings, struct input_archive *archive)
{
    bool is_collected = findings->request->collects_garbage;
    if (is_collected && !(findings->knows_survivors && archive->file.member_count))
        return EVIDENCE_UNCONFIRMED;
    if (is_collected)
        drop_collected(findings, archive);
    if (has_lto_member(findings, archive))
        return EVIDENCE_UNCONFIRMED;
    if (findings->inputs->unnamed == UNNAMED_ALL)
        return EVIDENCE_INFERRED;
    return is_collected ? EVIDENCE_SYMBOLS : EVIDENCE_TRACED;
}

static void list_output_symbols(struct findings *findings)
{
    struct symbol_table table = symbol_table_of(findings->output->elf, SHT_SYMTAB);
    findings->knows_survivors =
        findings->request->collects_garbage && table.count && !findings->request->drops_symbols;
    if (!table.count)
        table = symbol_table_of(findings->output->elf, SHT_DYNSYM);
    symbol_table_list(&table, &findings->output_symbols);
}

void members_find(struct findings *findings)
{
    struct inputs *inputs = findings->inputs;
    inputs_open_archives(inputs);
    if (findings->request->collects_garbage || inputs->unnamed)
        list_output_symbols(findings);
    for (size_t i = 0; inputs->unnamed != UNNAMED_ALL && i < inputs->archive_count; i++)
        mark_traced(inputs, &inputs->archives[i]);
    if (inputs->unnamed)
        members_infer(findings);
    for (size_t i = 0; i < inputs->archive_count; i++)
        inputs->archives[i].evidence = weigh(findings, &inputs->archives[i]);
}

static bool is_dlopen(struct span name)
{
    return span_equals(name, SPAN("dlopen")) || span_equals(name, SPAN("dlmopen"));
}

static bool member_lacks_dlopen(const struct archive *archive, size_t number)
{
    AUTO(member_object_close) struct member_object member = {0};
    if (!archive_open_member(archive, number, &member))
        return false;
    struct symbol symbol;
    for (size_t cursor = 0; object_next_symbol(&member.object, &cursor, &symbol);)
        if (!symbol.is_defined && is_dlopen(symbol.name))
            return true;
    return false;
}

bool members_refer_to_dlopen(const struct findings *findings)
{
    const struct strings *lacking = &findings->code->lacking;
    for (size_t i = 0; i < lacking->count; i++)
        if (is_dlopen(span_of(lacking->items[i])))
            return true;
    for (size_t i = 0; i < findings->inputs->archive_count; i++) {
        const struct input_archive *archive = &findings->inputs->archives[i];
        if (pattern_list_matches(SPAN("libc.a libdl.a"), span_basename(span_of(archive->path))))
            continue;
        for (size_t member = 0; member < archive->file.member_count; member++)
            if (archive->is_taken[member] && member_lacks_dlopen(&archive->file, member))
                return true;
    }
    return false;
}
