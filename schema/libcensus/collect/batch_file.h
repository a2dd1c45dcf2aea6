/* A batch as a file, for nodes that cannot reach the database. docs/formats.md describes it. */
#pragma once

#include "schema/libcensus/rows/batch.h"

enum {
    BATCH_FILE_SIZE_MAX = 256 << 20 /* packed, and unpacked */
};

/* The range of a segment that a batch stands for. It has none where `to` is 0. */
struct batch_range {
    struct digest segment;
    uint64_t from;
    uint64_t to;
};

/* The file's bytes, for the caller to free. This ends the batch, as a load would. */
char *batch_pack(struct batch *batch, const struct batch_range *range, size_t *size);

/* Fills an empty batch. NULL, or what is wrong with the file. */
const char *batch_unpack(struct span file, struct batch *batch, struct batch_range *range);

bool batch_deliver(const char *folder, const char *name, struct span file, struct error *error);

/* Names sort by the time of their making. */
char *batch_new_name(struct span file);
