/* Repeats the linker's search of the archives' indexes, and checks it against the output. */
#include "linkstamp/wrap/members.h"

struct place {
    uint32_t archive;
    uint32_t member;
};

union offer {
    struct place place;
    uint64_t number;
};

struct search {
    struct findings *findings;
    struct name_table offers;   /* the first member that defines each name */
    struct name_table resolved; /* by a member that was taken, or by a shared library */
    struct place *unread;       /* taken members, whose own needs are still to be met */
    size_t unread_count;
};

static struct input_archive *archive_at(const struct search *search, struct place place)
{
    return &search->findings->inputs->archives[place.archive];
}

static bool is_resolved(const struct search *search, struct span name)
{
    return name_table_find(&search->resolved, name) ||
           name_table_find(&search->findings->code->defined, name);
}

static bool may_be_unnamed(const struct search *search, struct place place)
{
    AUTO(member_object_close) struct member_object member = {0};
    return search->findings->inputs->unnamed == UNNAMED_ALL ||
           (archive_open_member(&archive_at(search, place)->file, place.member, &member) &&
            member.object.is_lto);
}

static void take(struct search *search, struct place place)
{
    bool *is_taken = &archive_at(search, place)->is_taken[place.member];
    if (*is_taken || !may_be_unnamed(search, place))
        return;
    *APPEND(search->unread, search->unread_count) = place;
    *is_taken = true;
}

static void meet_need(struct search *search, struct span name)
{
    const uint64_t *offer = name_table_find(&search->offers, name);
    if (offer && !is_resolved(search, name))
        take(search, (union offer){.number = *offer}.place);
}

static void read_taken(struct search *search)
{
    while (search->unread_count && !effort_is_spent(search->findings->effort, "members")) {
        struct place place = search->unread[--search->unread_count];
        AUTO(member_object_close) struct member_object member = {0};
        archive_open_member(&archive_at(search, place)->file, place.member, &member);
        struct symbol symbol;
        for (size_t cursor = 0; object_next_symbol(&member.object, &cursor, &symbol);) {
            if (symbol.is_defined)
                name_table_add(&search->resolved, symbol.name);
            else if (!symbol.is_weak)
                meet_need(search, symbol.name);
        }
    }
}

static void list_offers(struct search *search, uint32_t number)
{
    const struct input_archive *archive = &search->findings->inputs->archives[number];
    struct archive_cursor cursor = {0};
    for (struct span name; archive_next_symbol(&archive->file, &cursor, &name);) {
        size_t count = search->offers.count;
        uint64_t *offer = name_table_add(&search->offers, name);
        if (search->offers.count > count)
            *offer = (union offer){.place = {number, (uint32_t)cursor.member}}.number;
    }
    bool is_whole = strings_contain(&search->findings->request->whole_archives,
                                    span_basename(span_of(archive->path)).data);
    for (uint32_t member = 0; member < archive->file.member_count; member++) {
        if (archive->is_taken[member])
            *APPEND(search->unread, search->unread_count) = (struct place){number, member};
        else if (is_whole)
            take(search, (struct place){number, member});
    }
}

static void list_imports(struct search *search)
{
    struct symbol_table table = symbol_table_of(search->findings->output->elf, SHT_DYNSYM);
    struct symbol symbol;
    for (size_t i = table.first_global; i < table.count; i++)
        if (symbol_at(&table, i, &symbol) && !symbol.is_defined)
            name_table_add(&search->resolved, symbol.name);
}

/* The size tells it from a local function of the same name. */
static bool is_in_output(const struct search *search, struct place place, struct span name)
{
    AUTO(member_object_close) struct member_object member = {0};
    archive_open_member(&archive_at(search, place)->file, place.member, &member);
    struct symbol symbol;
    return member.object.is_lto ||
           (symbol_find(&member.object.table, name, &symbol) &&
            symbol_is_listed_with_size(&search->findings->output_symbols, &symbol));
}

/* What no object asked for: -u, a shared library's needs, or calls that LTO made. */
static void take_unexplained(struct search *search, uint32_t number)
{
    const struct input_archive *archive = &search->findings->inputs->archives[number];
    struct archive_cursor cursor = {0};
    for (struct span name; archive_next_symbol(&archive->file, &cursor, &name);) {
        struct place place = {number, (uint32_t)cursor.member};
        if (archive->is_taken[cursor.member] ||
            !name_table_find(&search->findings->output_symbols, name) ||
            is_resolved(search, name) || !is_in_output(search, place, name))
            continue;
        take(search, place);
        name_table_add(&search->resolved, name);
        read_taken(search);
    }
}

void members_infer(struct findings *findings)
{
    struct search search = {.findings = findings};
    list_imports(&search);
    for (uint32_t number = 0; number < findings->inputs->archive_count; number++)
        list_offers(&search, number);
    read_taken(&search);
    for (size_t i = 0; i < findings->code->lacking.count; i++)
        meet_need(&search, span_of(findings->code->lacking.items[i]));
    read_taken(&search);
    for (uint32_t number = 0; number < findings->inputs->archive_count; number++)
        take_unexplained(&search, number);
    name_table_release(&search.offers);
    name_table_release(&search.resolved);
    free(search.unread);
}
