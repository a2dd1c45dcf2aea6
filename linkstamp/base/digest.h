/* Keys that are the same wherever they are computed: SHA-256, cut to 128 bits. */
#pragma once

#include "audit/base/span.h"

struct digest {
    char bytes[16];
};

/* Each part is hashed with its size, so that no two lists of parts give the same input. */
struct digest digest_of(const struct span *parts, size_t count);

#define DIGEST(...)                         \
    digest_of((struct span[]){__VA_ARGS__}, \
              sizeof((struct span[]){__VA_ARGS__}) / sizeof(struct span))

/* The bytes of a variable, as a part. */
#define BYTES_OF(variable) ((struct span){(const char *)&(variable), sizeof(variable)})
