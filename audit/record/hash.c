#include "audit/record/record.h"

typedef uint64_t __attribute__((aligned(1), may_alias)) unaligned_word;

uint64_t record_hash(struct span bytes, uint64_t seed)
{
    const uint64_t multiplier = UINT64_C(0xc6a4a7935bd1e995);
    const int shift = 47;
    uint64_t hash = seed ^ (bytes.size * multiplier);

    size_t at = 0;
    for (; bytes.size - at >= sizeof(uint64_t); at += sizeof(uint64_t)) {
        uint64_t word = *(const unaligned_word *)(bytes.data + at) * multiplier;
        word = (word ^ (word >> shift)) * multiplier;
        hash = (hash ^ word) * multiplier;
    }
    if (at < bytes.size) {
        uint64_t tail = 0;
        for (size_t i = bytes.size; i > at; i--)
            tail = tail << 8 | (unsigned char)bytes.data[i - 1];
        hash = (hash ^ tail) * multiplier;
    }
    hash = (hash ^ (hash >> shift)) * multiplier;
    return hash ^ (hash >> shift);
}

uint32_t record_checksum(struct span record)
{
    return (uint32_t)record_hash(span_skip(record, offsetof(struct record_header, size)), 0);
}
