#include "linkstamp/base/digest.h"

#include <sha2.h>
#include <string.h>

struct digest digest_of(const struct span *parts, size_t count)
{
    SHA2_CTX context;
    SHA256Init(&context);
    for (size_t i = 0; i < count; i++) {
        uint64_t size = parts[i].size;
        SHA256Update(&context, (const uint8_t *)&size, sizeof size);
        if (size)
            SHA256Update(&context, (const uint8_t *)parts[i].data, size);
    }
    uint8_t whole[SHA256_DIGEST_LENGTH];
    SHA256Final(whole, &context);
    struct digest digest;
    memcpy(digest.bytes, whole, sizeof digest.bytes);
    return digest;
}
