#include "linkstamp/signatures/signatures.h"

#include <string.h>

#include "linkstamp/signatures/entries.h"

/*
 * Only every STRIDE-th place of a section is looked at. A signature has a gram for each of its
 * first STRIDE bytes, so that one of them starts at such a place.
 */
enum {
    STRIDE = 4,
    GRAM_SIZE = SIGNATURE_SIZE_MIN - STRIDE + 1,
    HASH_BITS = 14,
    SECTION_SIZE_MAX = 256 << 20, /* that is read */
};

const char built_in_applications[] =
#include "linkstamp/signatures/applications.h"
    ;

void signatures_add(struct signatures *signatures, struct span text, bool is_symbol)
{
    if (text.size >= SIGNATURE_SIZE_MIN && text.size <= SIGNATURE_SIZE_MAX)
        *APPEND(signatures->items, signatures->count) =
            (struct signature){span_to_string(text), text.size, is_symbol, false};
}

void signatures_add_table(struct signatures *signatures, struct span table)
{
    for (struct entry entry = {0}; entry_next(&table, &entry);) {
        bool is_symbol = span_equals(entry.key, SPAN("symbol"));
        if (is_symbol || span_equals(entry.key, SPAN("string")))
            signatures_add(signatures, entry.value, is_symbol);
    }
}

static uint32_t hash_at(const char *bytes)
{
    uint32_t start;
    memcpy(&start, bytes, sizeof start);
    uint64_t gram = (uint64_t)start << 8 | (unsigned char)bytes[GRAM_SIZE - 1];
    return (uint32_t)(gram * 0x9e3779b97f4a7c15 >> (64 - HASH_BITS));
}

/* The last signature is the first line of the built-in table, which only libcensus holds. */
void signatures_prepare(struct signatures *signatures)
{
    struct span table = span_of(built_in_applications);
    signatures_add(signatures, span_take_until(&table, '\n'), false);
    signatures->first_gram = must(calloc(1 << HASH_BITS, sizeof *signatures->first_gram));
    signatures->next_gram =
        must(calloc(signatures->count * STRIDE + 1, sizeof *signatures->next_gram));
    for (uint32_t gram = 0; gram < signatures->count * STRIDE; gram++) {
        uint32_t *first =
            &signatures->first_gram[hash_at(signatures->items[gram / STRIDE].text + gram % STRIDE)];
        signatures->next_gram[gram + 1] = *first;
        *first = gram + 1;
    }
}

static void search(struct signatures *signatures, struct span bytes, bool has_symbols)
{
    for (size_t at = 0; at + GRAM_SIZE <= bytes.size; at += STRIDE) {
        for (uint32_t gram = signatures->first_gram[hash_at(bytes.data + at)]; gram;
             gram = signatures->next_gram[gram]) {
            struct signature *signature = &signatures->items[(gram - 1) / STRIDE];
            size_t offset = (gram - 1) % STRIDE;
            if (signature->is_symbol == has_symbols && !signature->is_found && offset <= at)
                signature->is_found = span_starts_with(
                    span_skip(bytes, at - offset), (struct span){signature->text, signature->size});
        }
    }
}

static struct span bytes_of(const struct binary *binary, const char *section)
{
    GElf_Shdr header;
    return span_head(binary_section_bytes(binary_section(binary, section, &header)),
                     SECTION_SIZE_MAX);
}

bool signatures_next_strings(const struct binary *binary, size_t *cursor, struct span *bytes)
{
    static const char *const sections[] = {".rodata", ".lrodata", ".data"};
    if (*cursor == COUNT_OF(sections))
        return false;
    *bytes = bytes_of(binary, sections[(*cursor)++]);
    return true;
}

static void forget_finds(struct signatures *signatures)
{
    for (size_t i = 0; i < signatures->count; i++)
        signatures->items[i].is_found = false;
}

void signatures_find(struct signatures *signatures, const struct binary *binary)
{
    if (!signatures->next_gram)
        signatures_prepare(signatures);
    forget_finds(signatures);
    struct span bytes;
    for (size_t cursor = 0; signatures_next_strings(binary, &cursor, &bytes);)
        search(signatures, bytes, false);
    search(signatures, bytes_of(binary, ".dynstr"), true);
    search(signatures, bytes_of(binary, ".strtab"), true);
    if (signatures->items[signatures->count - 1].is_found)
        forget_finds(signatures);
}

struct digest signature_id(struct span text, bool is_symbol)
{
    return DIGEST(is_symbol ? SPAN("symbol") : SPAN("string"), text);
}

bool signature_found(const struct signature *signature, struct digest *id)
{
    if (signature->is_found)
        *id = signature_id(span_of(signature->text), signature->is_symbol);
    return signature->is_found;
}

void signatures_release(struct signatures *signatures)
{
    for (size_t i = 0; i < signatures->count; i++)
        free(signatures->items[i].text);
    free(signatures->items);
    free(signatures->next_gram);
    free(signatures->first_gram);
}
