/* Reads a spool file piece by piece, in bounded memory: whole records, and the junk between. */
#pragma once

#include "audit/record/reader.h"
#include "linkstamp/base/error.h"

enum {
    JUNK_SAMPLE_SIZE = 64 << 10
};

struct scan {
    int fd;
    uint64_t offset; /* of the next piece */
    uint64_t end;
    bool is_final; /* no write can be under way, so a record that lacks its end is junk */

    char *buffer;
    struct span unread;
    char *sample;
    uint64_t checked_in_vain;
};

struct piece {
    enum {
        PIECE_END,
        PIECE_RECORD,
        PIECE_JUNK
    } kind;
    uint64_t offset;
    uint64_t size;
    struct record record; /* for junk, only `bytes` is set: the first JUNK_SAMPLE_SIZE of them */
};

/* The piece is valid until the next call. */
bool scan_next(struct scan *scan, struct piece *piece, struct error *error);
void scan_release(struct scan *scan);
