#include "schema/libcensus/import/inference.h"

#include <string.h>

#include "audit/record/reader.h"
#include "linkstamp/elf/cover.h"
#include "linkstamp/elf/stamp.h"
#include "linkstamp/elf/symbols.h"
#include "schema/sql/sql.h"

struct definer {
    uint32_t archive;
    uint32_t next; /* counted from 1 */
};

bool inference_begin(struct inference *inference, PGconn *db, struct error *error)
{
    AUTO(db_result_release) PGresult *rows = db_query(db, sql_list_signatures, NULL, error);
    for (int row = 0; rows && row < PQntuples(rows); row++)
        signatures_add(&inference->signatures, span_of(PQgetvalue(rows, row, 0)),
                       *PQgetvalue(rows, row, 1) == 't');
    return rows != NULL;
}

static void learn_archive(struct inference *inference, uint32_t number)
{
    AUTO(archive_close) struct archive archive;
    struct error ignored; /* it was found by an earlier scan, and may be gone */
    if (!archive_open(&archive, inference->archives.items[number], &ignored))
        return;
    struct archive_cursor cursor = {0};
    for (struct span name; archive_next_symbol(&archive, &cursor, &name);) {
        uint64_t *first = name_table_add(&inference->definers, name);
        if (*first && inference->chains[*first - 1].archive == number)
            continue;
        *APPEND(inference->chains, inference->chain_count) =
            (struct definer){number, (uint32_t)*first};
        *first = inference->chain_count;
    }
}

bool inference_learn_archives(struct inference *inference, PGconn *db, const char *cluster,
                              struct error *error)
{
    AUTO(db_result_release)
    PGresult *rows = db_query(db, sql_list_archives, DB_PARAMETERS(cluster), error);
    for (int row = 0; rows && row < PQntuples(rows); row++) {
        strings_add(&inference->archives, span_of(PQgetvalue(rows, row, 0)));
        learn_archive(inference, (uint32_t)row);
    }
    return rows != NULL;
}

/* A shared library would seem to hold the archive that was built beside it. */
bool inference_needs_archives(const struct binary *binary)
{
    return !binary_identity(binary).stamp_id.size && strcmp(binary_kind(binary), "shared") != 0 &&
           symbol_table_of(binary->elf, SHT_SYMTAB).count;
}

void inference_stage_signatures(struct inference *inference, struct batch *batch,
                                const struct binary *binary, struct digest file_id)
{
    if (strcmp(binary_kind(binary), "shared") == 0)
        return;
    signatures_find(&inference->signatures, binary);
    for (size_t i = 0; i < inference->signatures.count; i++) {
        struct digest id;
        if (signature_found(&inference->signatures.items[i], &id))
            stage_signature(batch, file_id, BYTES_OF(id));
    }
}

/* A program defines its own copies of a shared library's variables, and so seems to hold the
 * archive too. */
static bool has_shared_form(const char *archive, const struct strings *needed)
{
    struct span name = span_basename(span_of(archive));
    for (size_t i = 0; i < needed->count; i++)
        if (span_starts_with(span_of(needed->items[i]),
                             span_head(name, name.size - SPAN("a").size)))
            return true;
    return false;
}

/* Says of each archive whether it defines one of the binary's global symbols. */
static bool *find_candidates(const struct inference *inference, const struct binary *binary)
{
    bool *is_candidate = must(calloc(inference->archives.count + 1, sizeof *is_candidate));
    struct symbol_table table = symbol_table_of(binary->elf, SHT_SYMTAB);
    for (size_t i = 0; i < table.count; i++) {
        struct symbol symbol;
        if (!symbol_at(&table, i, &symbol) || !symbol.is_defined || symbol.is_weak)
            continue;
        const uint64_t *first = name_table_find(&inference->definers, symbol.name);
        for (uint64_t at = first ? *first : 0; at; at = inference->chains[at - 1].next)
            is_candidate[inference->chains[at - 1].archive] = true;
    }
    AUTO(strings_release) struct strings needed = {0};
    binary_dynamic_strings(binary, DT_NEEDED, &needed);
    for (size_t i = 0; i < inference->archives.count; i++)
        is_candidate[i] =
            is_candidate[i] && !has_shared_form(inference->archives.items[i], &needed);
    return is_candidate;
}

/* As `linkstamp identify` does. Of archives that are equally likely, all are taken. */
static void identify(const struct inference *inference, const struct binary *binary,
                     struct strings *paths)
{
    AUTO(cover_release) struct cover cover = {0};
    struct error ignored;
    if (!cover_begin(&cover, binary, &ignored))
        return;
    AUTO_FREE bool *is_candidate = find_candidates(inference, binary);
    for (size_t i = 0; i < inference->archives.count; i++) {
        AUTO(archive_close) struct archive archive = {0};
        if (is_candidate[i] && archive_open(&archive, inference->archives.items[i], &ignored))
            cover_consider(&cover, &archive);
    }
    for (const struct candidate *choice; (choice = cover_choose_next(&cover));) {
        strings_add(paths, span_of(choice->path));
        for (size_t i = 0; i < cover.count; i++)
            if (cover.candidates[i].twin_of == choice)
                strings_add(paths, span_of(cover.candidates[i].path));
    }
}

static void add_archive(struct batch *batch, struct file_set *set, const char *path)
{
    AUTO(archive_close) struct archive archive;
    struct error ignored;
    if (!archive_open(&archive, path, &ignored))
        return;
    uint64_t id = archive_content_id(&archive);
    struct file_use use = {
        {span_of(path), BYTES_OF(id), NO_SPAN}, KNOWN_BY_NAME, AS_IT_IS_NOW, false, NO_SPAN};
    file_set_add(batch, set, &use, SPAN(EVIDENCE_INFERRED));
}

struct digest inference_stage_contents(struct inference *inference, struct batch *batch,
                                       const struct binary *binary, struct span provenance)
{
    AUTO(file_set_release) struct file_set set = {NULL, 0};
    AUTO(strings_release) struct strings archives = {0};
    if (inference->archives.count && inference_needs_archives(binary))
        identify(inference, binary, &archives);
    for (size_t i = 0; i < archives.count; i++)
        add_archive(batch, &set, archives.items[i]);
    AUTO(strings_release) struct strings stamped = {0};
    for (struct span field; field_next_tagged(&provenance, FIELD_ARCHIVE, &field);)
        strings_add(&stamped, field_find(field, FIELD_PATH));
    embedded_find(&inference->embedded, binary, &stamped);
    for (size_t i = 0; i < inference->embedded.count; i++)
        *APPEND(set.members, set.count) = (struct set_member){
            stage_embedded(batch, &inference->embedded.found[i]), EVIDENCE_INFERRED};
    return stage_set(batch, &set);
}

void inference_release(struct inference *inference)
{
    signatures_release(&inference->signatures);
    embedded_search_release(&inference->embedded);
    strings_release(&inference->archives);
    name_table_release(&inference->definers);
    free(inference->chains);
}
