#include "linkstamp/elf/cover.h"

#include <string.h>

bool cover_begin(struct cover *cover, const struct binary *binary, struct error *error)
{
    struct symbol_table table = symbol_table_of(binary->elf, SHT_SYMTAB);
    if (!table.count)
        return FAIL(
            error,
            "%s is stripped, so its symbols cannot tell; try its debug file, or a copy that is not",
            binary->path);
    symbol_table_list(&table, &cover->wanted);
    return true;
}

/* Weak symbols prove nothing: any object that uses a template has its own copy. */
static void consider_member(const struct cover *cover, const struct archive *archive, size_t number,
                            struct candidate *candidate)
{
    AUTO(member_object_close) struct member_object member = {0};
    archive_open_member(archive, number, &member);
    AUTO(strings_release) struct strings agreeing = {0};
    size_t differing = 0;
    struct symbol symbol;
    for (size_t cursor = 0; object_next_symbol(&member.object, &cursor, &symbol);) {
        if (!symbol.is_defined || symbol.is_weak || !symbol.size || symbol.section == SHN_COMMON ||
            !name_table_find(&cover->wanted, symbol.name) || span_equals(symbol.name, SPAN("main")))
            continue;
        if (symbol_is_listed_with_size(&cover->wanted, &symbol))
            strings_add(&agreeing, symbol.name);
        else
            differing++;
    }
    candidate->differing += differing;
    if (differing || !agreeing.count)
        return;
    strings_add(&candidate->members, span_basename(archive->members[number].name));
    for (size_t i = 0; i < agreeing.count; i++)
        strings_add(&candidate->symbols, span_of(agreeing.items[i]));
}

static void candidate_release(struct candidate *candidate)
{
    free(candidate->path);
    strings_release(&candidate->members);
    strings_release(&candidate->symbols);
}

void cover_consider(struct cover *cover, const struct archive *archive)
{
    AUTO_FREE bool *shares_name = must(calloc(archive->member_count + 1, sizeof(bool)));
    struct archive_cursor cursor = {0};
    for (struct span name; archive_next_symbol(archive, &cursor, &name);)
        shares_name[cursor.member] |= name_table_find(&cover->wanted, name) != NULL;
    struct candidate candidate = {.path = must(strdup(archive->path))};
    for (size_t number = 0; number < archive->member_count; number++)
        if (shares_name[number] || !archive->index.size)
            consider_member(cover, archive, number, &candidate);
    strings_sort_unique(&candidate.members);
    strings_sort_unique(&candidate.symbols);
    /* Another build of the same library agrees only in its smallest functions. */
    if (candidate.symbols.count > candidate.differing)
        *APPEND(cover->candidates, cover->count) = candidate;
    else
        candidate_release(&candidate);
}

/* An explained name stays in the table with the value 0. */
static size_t gain_of(const struct cover *cover, const struct candidate *candidate)
{
    size_t gain = 0;
    for (size_t i = 0; i < candidate->symbols.count; i++)
        gain += *name_table_find(&cover->wanted, span_of(candidate->symbols.items[i])) != 0;
    return gain;
}

const struct candidate *cover_choose_next(struct cover *cover)
{
    AUTO_FREE size_t *gains = must(calloc(cover->count + 1, sizeof *gains));
    struct candidate *best = NULL;
    size_t most = 0;
    for (size_t i = 0; i < cover->count; i++) {
        struct candidate *candidate = &cover->candidates[i];
        gains[i] = gain_of(cover, candidate);
        if (gains[i] > most ||
            (best && gains[i] == most && candidate->differing < best->differing)) {
            best = candidate;
            most = gains[i];
        }
    }
    if (!best)
        return NULL;
    best->gain = most;
    for (size_t i = 0; i < best->symbols.count; i++)
        *name_table_find(&cover->wanted, span_of(best->symbols.items[i])) = 0;
    for (size_t i = 0; i < cover->count; i++) {
        struct candidate *other = &cover->candidates[i];
        if (other != best && gains[i] == most && other->differing == best->differing &&
            gain_of(cover, other) == 0)
            other->twin_of = best;
    }
    return best;
}

void cover_release(struct cover *cover)
{
    for (size_t i = 0; i < cover->count; i++)
        candidate_release(&cover->candidates[i]);
    free(cover->candidates);
    name_table_release(&cover->wanted);
}
