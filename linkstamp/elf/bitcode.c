#include "linkstamp/elf/bitcode.h"

#include "audit/record/reader.h"

#define BITCODE_MAGIC SPAN("BC\xc0\xde")

/* From LLVM's LLVMBitCodes.h and IRSymtab.h. Sizes and places count 32-bit words. */
enum {
    WORD = 4,
    BLOCK_NAMES = 23,
    BLOCK_SYMBOLS = 25,
    BLOB_SIZE_BIT = 24, /* after the block's one abbreviation, and the record's use of it */
    HEADER_SYMBOLS_AT = 7,
    HEADER_SYMBOL_COUNT = 8,
    SYMBOL_WORDS = 6,
    SYMBOL_FLAGS = 5,
    FLAG_UNDEFINED = 1 << 3,
    FLAG_WEAK = 1 << 4,
    FLAG_GLOBAL = 1 << 10,
    FLAG_INTRINSIC = 1 << 11,
};

static size_t word_at(struct span bytes, size_t index)
{
    return field_number(span_head(span_skip(bytes, index * WORD), WORD));
}

/* Its size stands in pieces of five bits, each with a sixth that announces another. */
static struct span blob_in(struct span block)
{
    uint64_t bits = field_number(block);
    size_t size = 0;
    unsigned at = BLOB_SIZE_BIT;
    for (unsigned shift = 0, piece = 32; (piece & 32) && at + 6 <= 64; shift += 5, at += 6) {
        piece = (bits >> at) & 63;
        size |= (size_t)(piece & 31) << shift;
    }
    return span_head(span_skip(block, at <= 32 ? WORD : 2 * WORD), size);
}

bool bitcode_find_symbols(struct span bytes, struct span *symbols, struct span *names)
{
    if (!span_starts_with(bytes, BITCODE_MAGIC))
        return false;
    struct span table = NO_SPAN;
    for (struct span rest = span_skip(bytes, WORD); (word_at(rest, 0) & 3) == 1;) {
        size_t id = word_at(rest, 0) >> 2 & 0xff;
        struct span block = span_head(span_skip(rest, 2UL * WORD), word_at(rest, 1) * WORD);
        if (id == BLOCK_SYMBOLS)
            table = blob_in(block);
        if (id == BLOCK_NAMES)
            *names = blob_in(block);
        rest = span_skip(rest, 2UL * WORD + block.size);
    }
    *symbols = span_head(span_skip(table, word_at(table, HEADER_SYMBOLS_AT)),
                         word_at(table, HEADER_SYMBOL_COUNT) * SYMBOL_WORDS * WORD);
    return true;
}

bool bitcode_next_symbol(struct span symbols, struct span names, size_t *cursor,
                         struct symbol *symbol)
{
    while (*cursor < symbols.size / WORD / SYMBOL_WORDS) {
        struct span entry = span_skip(symbols, (*cursor)++ * SYMBOL_WORDS * WORD);
        size_t flags = word_at(entry, SYMBOL_FLAGS);
        *symbol = (struct symbol){
            .name = span_head(span_skip(names, word_at(entry, 0)), word_at(entry, 1)),
            .is_defined = !(flags & FLAG_UNDEFINED),
            .is_weak = flags & FLAG_WEAK,
        };
        if (symbol->name.size && (flags & FLAG_GLOBAL) && !(flags & FLAG_INTRINSIC))
            return true;
    }
    return false;
}
